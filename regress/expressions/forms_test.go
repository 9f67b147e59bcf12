package expressions

import "strings"

// forms lists the constructs by the kind of their result. None of them fails on any row.
// The functions whose names start with o_ are in testdata/rules.sql.
func forms() map[string][]form {
	all := map[string][]form{
		"condition": {
			{"{condition} AND {condition}", "$1 AND $2"},
			{"{condition} OR {condition}", "$1 OR $2"},
			{"NOT {condition}", "NOT $1"},
			{"{condition} OR NOT {condition} AND {condition}", "$1 OR NOT $2 AND $3"},
			{"{date} {is} {timestamp}", "$1 $2 $3"},
			{"{number} {is} NUMERAL", "$1 $2 NUMERAL::numeric"},
			{"FLAG {is} {padded}", "FLAG $1 $2"},
			{"FLAG {not} IN ({padded}, {padded})", "FLAG $1 IN ($2, $3)"},
			{"FLAG {is} CODE", "rpad(FLAG, 3) $1 CODE"},
			{"SEEN - {timestamp} {is} INTERVAL '9' DAY", "SEEN - $1 $2 interval '9 days'"},
			{"SENT {is} OLD.SENT", "SENT::timestamptz $1 OLD_SENT::timestamptz"},
			{"{text} {not} LIKE {like}", "$1 $2 LIKE $3 ESCAPE ''"},
			{"{text} {not} LIKE {escaped like} ESCAPE 'é'", "$1 $2 LIKE $3 ESCAPE 'é'"},
			{"{text} LIKE {text} || '%'", "$1 LIKE concat($2, '%') ESCAPE ''"},
			{"REGEXP_LIKE({text}, {regexp})", "o_regexp_like($1, $2, '')"},
			{"REGEXP_LIKE({text}, {regexp}, {flags})", "o_regexp_like($1, $2, $3)"},
		},
		"number": {
			{"{number} + {number}", "fit($1 + $2)"},
			{"{number} - {number}", "fit($1 - $2)"},
			{"{number} * {number}", "fit($1 * $2)"},
			{"{number} / NULLIF({number}, 0)", "o_divide($1, nullif($2, 0))"},
			{"{number} - {number} * {number} - {number}", "fit(fit($1 - fit($2 * $3)) - $4)"},
			{"-{number}", "-$1"},
			{"ABS({number})", "abs($1)"},
			{"MOD({number}, {number})", "o_mod($1, $2)"},
			{"ROUND({number})", "round($1)"},
			{"ROUND({number}, {count})", "round($1, whole($2))"},
			{"TRUNC({number})", "trunc($1)"},
			{"TRUNC({number}, {count})", "trunc($1, whole($2))"},
			{"LENGTH({text})", "length($1)::numeric"},
			{"INSTR({text}, {text})", "strpos($1, $2)::numeric"},
			{"INSTR({text}, {character}, {count}, {positive})", "o_instr($1, $2, whole($3), $4)"},
			{"{date} - {date}", "o_divide(extract(epoch FROM $1 - $2), 86400)"},
			{"TO_NUMBER(NUMERAL)", "NUMERAL::numeric"},
			{"TO_NUMBER(TO_CHAR({number}))", "$1"},
			{"TO_NUMBER(AMOUNT, '99G999D99')", "to_number(AMOUNT, '99G999D99')"},
			{"TO_NUMBER(TO_CHAR(MOD({number}, 99999), '$99,990.99PR'), '$99,990.99PR')", "round(mod($1, 99999), 2)"},
			{"CAST(NUMERAL AS NUMBER)", "NUMERAL::numeric"},
			{"CAST(MOD({number}, 999) AS NUMBER(5,2))", "mod($1, 999)::numeric(5,2)"},
		},
		"text": {
			{"{text} || {text}", "nullif(concat($1, $2), '')"},
			{"{text} || {number} || FLAG", "nullif(concat($1, o_text($2), rpad(FLAG, 3)), '')"},
			{"CONCAT({text}, {text})", "nullif(concat($1, $2), '')"},
			{"UPPER({text})", "o_upper($1)"},
			{"UPPER(NOTE)", "o_upper(NOTE)"},
			{"LOWER({text})", "o_lower($1)"},
			{"TRIM({text})", "nullif(trim($1), '')"},
			{"TRIM({side} {character} FROM {text})", "nullif(trim($1 $2 FROM $3), '')"},
			{"LTRIM({text}, {text})", "nullif(ltrim($1, $2), '')"},
			{"RTRIM({text}, {text})", "nullif(rtrim($1, $2), '')"},
			{"SUBSTR({text}, {count})", "o_substr($1, whole($2), 32767)"},
			{"SUBSTR({text}, {count}, {count})", "o_substr($1, whole($2), whole($3))"},
			{"REPLACE({text}, {text})", "nullif(replace($1, coalesce($2, ''), ''), '')"},
			{"REPLACE({text}, {text}, {text})", "nullif(replace($1, coalesce($2, ''), coalesce($3, '')), '')"},
			{"LPAD({text}, {count})", "nullif(lpad($1, whole($2)), '')"},
			{"LPAD({text}, {count}, {text})", "nullif(lpad($1, whole($2), $3), '')"},
			{"RPAD({text}, {count}, {text})", "nullif(rpad($1, whole($2), $3), '')"},
			{"REGEXP_REPLACE({text}, {regexp})", "o_regexp_replace($1, $2, '', 1, 0, '')"},
			{"REGEXP_REPLACE({text}, {regexp}, {replacement}, 1, 0, {flags})", "o_regexp_replace($1, $2, $3, 1, 0, $4)"},
			{"REGEXP_REPLACE({text}, {free regexp}, {replacement}, {positive}, {positive} - 1)", "o_regexp_replace($1, $2, $3, $4, $5 - 1, '')"},
			{"REGEXP_REPLACE({text}, 'a*', '-')", "o_regexp_replace($1, 'a*', '-', 1, 0, '')"},
			{"TO_CHAR({number})", "o_text($1)"},
			// Only Oracle keeps the sign of a number that its model rounds to 0.
			{"TO_CHAR(ABS(MOD({number}, 999999)), {number model})", "o_number_text(abs(mod($1, 999999)), $2)"},
			{"TO_CHAR(TRUNC(MOD({number}, 999999), 2), {number model})", "o_number_text(trunc(mod($1, 999999), 2), $2)"},
			{"TO_CHAR({number}, 'FM9.999EEEE')", "o_scientific($1)"},
			{"TO_CHAR(ABS(MOD({number}, 65535)), 'xxxx')", "lpad(to_hex(round(abs(mod($1, 65535)))::int), 5)"},
			{"TO_CHAR({date})", `to_char($1, 'YYYY-MM-DD"T"HH24:MI:SS')`},
			{"TO_CHAR({date}, {date model})", "o_date_text($1, $2)"},
			{"TO_CHAR({timestamp}, {timestamp model})", "o_date_text($1, $2)"},
			{"TO_CHAR(SENT, 'MM-DD HH24:MI TZH:TZM')", "to_char(SENT::timestamp, 'MM-DD HH24:MI ') || right(SENT, 6)"},
			{"CAST({number} AS VARCHAR2(200))", "o_text($1)"},
			{"MASK_HASH(NOTE)", "encode(hmac(NOTE, '" + maskKey + "', 'sha256'), 'hex')"},
		},
		"date": {
			{"TRUNC({date})", "date_trunc('day', $1)"},
			{"TRUNC({timestamp}, {unit})", "o_trunc($1, $2)"},
			{"TRUNC({date}, 'IYYY')", "o_trunc($1, 'IYYY')"},
			{"ROUND({date})", "o_round($1, 'DD')"},
			{"ROUND({date}, {unit})", "o_round($1, $2)"},
			{"{date} + {count}", "$1 + $2 * interval '86400 seconds'"},
			{"{date} - QTY / 24", "$1 - QTY * interval '1 hour'"},
			{"CAST(SENT AS DATE)", "SENT::timestamp"},
		},
		"timestamp": {
			{"CAST({date} AS TIMESTAMP)", "$1"},
			{"{timestamp} + INTERVAL '36' HOUR", "$1 + interval '36 hours'"},
			{"{timestamp} - INTERVAL '1 00:00:00.75' DAY TO SECOND", "$1 - interval '1 day 0.75 seconds'"},
			{"CAST(TRUNC({date}, 'MM') - INTERVAL '1-2' YEAR TO MONTH AS TIMESTAMP)", "date_trunc('month', $1) - interval '14 months'"},
			{"CAST({timestamp} AS TIMESTAMP(3))", "date_trunc('milliseconds', $1 + interval '500 microseconds')"},
		},
	}
	for _, m := range []string{"YYYY-MM-DD HH24:MI:SS", "DD/MON/YYYY HH12:MI AM", "YYYYMM", "Month DD, YYYY", "YYYY DDD SSSSS", "J", `Dy DD.MM.YYYY"T"HH24`} {
		all["date"] = append(all["date"], form{
			"TO_DATE(TO_CHAR({date}, '" + m + "'), '" + m + "')", "to_timestamp(to_char($1, '" + m + "'), '" + m + "')::timestamp",
		})
	}
	for _, kind := range []string{"number", "text", "date", "timestamp"} {
		of := func(list ...form) []form {
			for i := range list {
				list[i].ours = strings.ReplaceAll(list[i].ours, "{}", "{"+kind+"}")
			}
			return list
		}
		all["condition"] = append(all["condition"], of(
			form{"{} {is} {}", "$1 $2 $3"},
			form{"{} IS {not} NULL", "$1 IS $2 NULL"},
			form{"{} {not} IN ({}, {}, {})", "$1 $2 IN ($3, $4, $5)"},
			form{"{} {not} BETWEEN {} AND {}", "$1 $2 BETWEEN $3 AND $4"},
		)...)
		all[kind] = append(all[kind], of(
			form{"NVL({}, {})", "coalesce($1, $2)"},
			form{"COALESCE({}, NULL, {}, {})", "coalesce($1, $2, $3)"},
			form{"NULLIF({}, {})", "nullif($1, $2)"},
			form{"CASE WHEN {condition} THEN {} WHEN {condition} THEN {} END", "CASE WHEN $1 THEN $2 WHEN $3 THEN $4 END"},
			form{"CASE {text} WHEN {text} THEN {} ELSE {} END", "CASE $1 WHEN $2 THEN $3 ELSE $4 END"},
			form{"DECODE({number}, {number}, {}, NULL, {}, {})", "CASE WHEN $1 IS NOT DISTINCT FROM $2 THEN $3 WHEN $1 IS NULL THEN $4 ELSE $5 END"},
		)...)
	}
	return all
}

// fallible lists constructs that must fail on the same rows on both sides. They are never part of another,
// since SQL does not say which parts are evaluated.
func fallible() []form {
	return []form{
		{"{number} / QTY", "o_divide($1, QTY)"},
		{"TO_NUMBER(QTY || CODE)", "nullif(concat(QTY, CODE), '')::numeric"},
		{"TO_CHAR(ABS({number}), {number model})", "o_number_text(abs($1), $2)"},
		{"CAST({number} AS NUMBER(6,1))", "$1::numeric(6,1)"},
		{"TO_DATE(WRITTEN)", "WRITTEN::timestamp"},
		{"TO_DATE(WRITTEN, 'YYYY/MM/DD')", "to_date(WRITTEN, 'YYYY/MM/DD')::timestamp"},
	}
}
