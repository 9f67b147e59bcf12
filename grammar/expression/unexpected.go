package expression

// unexpected explains why the parser stopped at an offset.
func (t *tokens) unexpected(offset int) *Error {
	var open []string
	i := 0
	for ; !t.list[i].EOF() && t.list[i].Pos.Offset < offset; i++ {
		if value := t.list[i].Value; value == "(" || value == "CASE" {
			open = append(open, value)
		} else if (value == ")" || value == "END") && len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	found, before, inside := "unexpected "+t.list[i].Value, "", ""
	switch {
	case len(t.list) == 1:
		return errorAt(0, "the expression is empty; write one")
	case t.list[i].EOF():
		found = "the expression ends too soon"
	case t.is(i, "String"), t.is(i, "Number"):
		found = "unexpected literal"
	case t.is(i, "Name"), t.is(i, "Quoted"):
		found = "unexpected name" // it may be a piece of a text whose quotes went wrong
	}
	if i > 0 {
		before = t.list[i-1].Value
	}
	if len(open) > 0 {
		inside = open[len(open)-1]
	}
	afterValue := i > 0 && (t.is(i-1, "Name") || t.is(i-1, "Quoted") || t.is(i-1, "String") || t.is(i-1, "Number") || among(" ) END NULL TRUE FALSE ", before))
	cure := "an operator is missing before it"
	switch {
	case before == "IS" || before == "NOT" && i > 1 && t.list[i-2].Value == "IS":
		cure = "write IS NULL or IS NOT NULL"
	case before == "NOT" && t.list[i].Value == "NULL":
		cure = "write IS NOT NULL"
	case i > 1 && t.list[i-2].Value == "INTERVAL" && t.is(i-2, "Keyword"):
		cure = "an interval's unit is YEAR, MONTH, DAY, HOUR, MINUTE or SECOND"
	case before == "IN":
		cure = "write IN (value, ...)"
	case before == "AS":
		cure = "write a type, such as NUMBER(10,2) or VARCHAR2(20)"
	case !afterValue && t.is(i, "Keyword"):
		cure = "a value belongs here, and a column of that name goes in double quotes"
	case !afterValue:
		cure = "a value belongs here"
	case t.awaitsAnd(i):
		cure = "write BETWEEN low AND high"
	case inside == "CASE":
		cure = "write CASE [value] WHEN ... THEN ... [ELSE ...] END"
	case inside == "(" && t.list[i].EOF():
		cure = "a closing parenthesis is missing"
	case inside == "(" && t.opens(i, "CAST"):
		cure = "write CAST(value AS type)"
	case inside == "(" && t.opens(i, "TRIM"):
		cure = "write TRIM([[LEADING, TRAILING or BOTH] [character] FROM] text)"
	case inside == "(":
		cure = "an operator, a comma or a closing parenthesis belongs here"
	case t.list[i].Value == ")":
		cure = "no parenthesis is open"
	case t.is(i, "Symbol") || t.is(i, "Keyword"):
		cure = "join conditions with AND or OR"
	}
	return errorAt(t.list[i].Pos.Offset, "%s; %s", found, cure)
}

// back returns the place of the last of these words before token i, outside any closed parentheses, or 0.
func (t *tokens) back(i int, words string) int {
	for depth := 0; i > 0; {
		i--
		switch value := t.list[i].Value; {
		case depth == 0 && among(words, value):
			return i
		case value == ")":
			depth++
		case value == "(":
			depth--
		}
	}
	return 0
}

func (t *tokens) awaitsAnd(i int) bool {
	return t.list[t.back(i, " BETWEEN AND ( ")].Value == "BETWEEN"
}

func (t *tokens) opens(i int, function string) bool {
	return t.list[max(t.back(i, " ( ")-1, 0)].Value == function
}
