package kafka

import (
	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Explain implements change.Explainer.
func (t *Target) Explain(maps []*change.Map) change.Explanation {
	explanation := change.Explanation{Rights: t.rights(), Untested: t.untested}
	for _, note := range t.settings.Notes() {
		explanation.Remarks = append(explanation.Remarks, change.Remark{At: note.At.String(), Text: note.Text})
	}
	explanation.Remarks = append(explanation.Remarks, t.collisions(maps)...)
	return explanation
}

// rights lists the ACLs that the loader's user needs on a cluster that checks them.
func (t *Target) rights() []string {
	create := ""
	if t.config.Create {
		create = ", and Create where it is missing"
	}
	topics := "each table's topic"
	if t.messages.Format == grammar.Native {
		topics = "topic " + t.config.FixedTopic(t.loader)
	}
	rights := []string{"on " + topics + ": Write, Read (to see at a first run that it is empty) and DescribeConfigs" + create}
	if t.config.Model == grammar.ExactlyOnce {
		rights = append(rights, "on topic "+t.config.PositionTopic+": Write, Read and DescribeConfigs"+create)
	}
	if t.beatTopic != "" {
		rights = append(rights, "on topic "+t.beatTopic+": Write"+create)
	}
	if t.config.Model != grammar.Flush {
		rights = append(rights, "on transactional id "+t.config.TransactionalID+": Write")
	}
	if rights = append(rights, t.laneRights()...); t.registry != nil {
		rights = append(rights, "in the Schema Registry, on the subjects that start with a topic's name: "+t.registry.Rights())
	}
	return rights
}
