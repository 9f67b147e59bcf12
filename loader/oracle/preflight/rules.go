package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/oracle/health"
)

// rule is one by which a capture process or an outbound server takes changes, or leaves them out.
type rule struct {
	// kind is DML or DDL. An empty owner or table stands for all.
	kind, owner, table string
	negative           bool
	// partial says that it has a condition on the rows, and tagged that it also matches changes with a redo tag.
	partial, tagged bool
}

func (r rule) matches(kind, owner, table string) bool {
	return r.kind == kind && (r.owner == "" || r.owner == owner) && (r.table == "" || r.table == table)
}

// checkRules sees that every selected table passes both processes. Oracle sends nothing of one that does not, and says nothing.
func (p pair) checkRules(ctx context.Context, server *health.Server, process *health.Process) error {
	names, err := query(ctx, p.source.tables, "SELECT global_name FROM global_name")
	if !p.source.note(err) {
		return nil
	}
	root, err := query(ctx, p.source.mining, "SELECT global_name FROM global_name")
	if !p.source.note(err) {
		return nil
	}
	ours := func(database string) bool {
		return database == "" || strings.EqualFold(database, names[0][0]) || strings.EqualFold(database, root[0][0])
	}
	c := p.capture
	if !ours(server.SourceDatabase) {
		c.fail(fmt.Sprintf("the outbound server %s is for %s, and the tables are in %s", server.Name, server.SourceDatabase, names[0][0]),
			"the changes of another database would arrive", "correct oracle~connect or oracle~pdb, or name this source's outbound server in input~xstream")
		return nil
	}
	for _, each := range []ruleSet{
		{title: "the capture process", name: process.Name, streamsType: "CAPTURE", selective: process.Selective},
		{title: "the outbound server", name: server.Name, streamsType: "APPLY", selective: server.Selective},
	} {
		rows, err := query(ctx, c.mining, "SELECT streams_type, source_database, rule_type, schema_name, object_name, rule_set_type, dml_condition, "+
			"include_tagged_lcr, same_rule_condition, rule_name FROM dba_xstream_rules WHERE streams_name = :1", each.name)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if (row[0] == "CAPTURE") == (each.streamsType == "CAPTURE") && ours(row[1]) {
				each.rules = append(each.rules, rule{kind: row[2], owner: row[3], table: row[4], negative: row[5] == "NEGATIVE", partial: row[6] != "", tagged: row[7] == "YES"})
				if row[8] == "NO" {
					c.warn(fmt.Sprintf("the condition of the rule %s of %s %s has been changed by hand", row[9], each.title, each.name),
						"it may leave changes out, which this check cannot see", "read its RULE_CONDITION in DBA_XSTREAM_RULES")
				}
			}
		}
		p.checkRuleSet(each)
	}
	return nil
}

// ruleSet is all the rules of one process.
type ruleSet struct {
	title, name, streamsType string
	selective                bool
	rules                    []rule
}

// takes reports whether a positive rule takes all rows of a table; with tagged, whatever their redo tag.
func (s ruleSet) takes(kind, owner, table string, tagged bool) bool {
	return !s.selective || slices.ContainsFunc(s.rules, func(r rule) bool {
		return !r.negative && !r.partial && r.matches(kind, owner, table) && (r.tagged || !tagged)
	})
}

func (p pair) checkRuleSet(set ruleSet) {
	c, name := p.capture, set.title+" "+set.name
	var untagged []string
	for _, t := range p.source.selected {
		var lacks, removes []string
		for _, kind := range []string{"DML", "DDL"} {
			if !set.takes(kind, t.Owner, t.Name, false) {
				lacks = append(lacks, kind)
			}
			if slices.ContainsFunc(set.rules, func(r rule) bool { return r.negative && r.matches(kind, t.Owner, t.Name) }) {
				removes = append(removes, kind)
			}
		}
		const harm = "Oracle would leave those changes out, and give no error"
		table := tableName(t.Owner, t.Name)
		if len(removes) > 0 {
			c.fail(fmt.Sprintf("a negative rule of %s removes the %s of %s", name, strings.Join(removes, " and "), t.FullName()), harm,
				"find the rule in DBA_XSTREAM_RULES and remove it with DBMS_XSTREAM_ADM.REMOVE_RULE, or leave the table out with Exclude~"+table)
		}
		if len(lacks) > 0 {
			c.fail(fmt.Sprintf("%s has no rule for all the %s of %s", name, strings.Join(lacks, " and "), t.FullName()), harm,
				"EXEC "+addTable(c.plan.Input.XStream.Server, table, p.source.site.pdb))
		} else if !set.takes("DML", t.Owner, t.Name, true) {
			untagged = append(untagged, t.FullName())
		}
	}
	if len(untagged) > 0 {
		c.warn(fmt.Sprintf("%s leaves out tagged changes to %d of the tables, such as %s", name, len(untagged), untagged[0]),
			"what another replication tool writes to the source has a redo tag, and would not arrive",
			"add their rules again with include_tagged_lcr => TRUE, as "+setUp+" prints")
	}
	for _, line := range c.plan.Selection.Tables {
		if strings.Contains(line.Table, "*") && line.Owner != "" && !strings.Contains(line.Owner, "*") && !set.takes("DML", line.Owner, "", false) {
			c.warn(fmt.Sprintf("%s has no rule for the schema %s, which %s selects by a pattern", name, line.Owner, line.At),
				"a table that is created later would not be captured", "add the schema's rules, as "+setUp+" prints")
		}
	}
}

func addTable(server, table, pdb string) string {
	container := ""
	if pdb != "" {
		container = ", source_container_name => " + literal(pdb)
	}
	return fmt.Sprintf("DBMS_XSTREAM_ADM.ALTER_OUTBOUND(server_name => %s, table_names => %s, add => TRUE, include_ddl => TRUE%s);",
		literal(server), literal(table), container)
}
