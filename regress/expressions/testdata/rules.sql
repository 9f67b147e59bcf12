-- Oracle's rules, where PostgreSQL has others. Text is never '', which is NULL in Oracle.

-- The digits before the point, or minus the zeros right after it.
CREATE FUNCTION magnitude(x numeric) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT length(ltrim(replace(abs(x)::text, '.', ''), '0')) - scale(x) $$;

-- A NUMBER holds 20 pairs of digits, counted from the point.
CREATE FUNCTION fit(x numeric) RETURNS numeric IMMUTABLE STRICT LANGUAGE plpgsql AS $$
DECLARE m int := magnitude(x);
BEGIN
  RETURN CASE WHEN m < -129 THEN 0 ELSE trim_scale(round(x, 40 - m - (m & 1))) END;
END $$;

CREATE FUNCTION o_divide(a numeric, b numeric) RETURNS numeric IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN RETURN fit(div(a * 1e300, b) * 1e-300); END $$;

CREATE FUNCTION o_mod(a numeric, b numeric) RETURNS numeric IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN RETURN CASE WHEN b = 0 THEN a ELSE fit(mod(a, b)) END; END $$;

-- A fraction in a position or a length is dropped.
CREATE FUNCTION whole(x numeric) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS $$ SELECT trunc(x)::int $$;

CREATE FUNCTION o_substr(t text, place int, size int) RETURNS text IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT CASE WHEN size > 0 AND place >= -length(t) THEN
    nullif(substr(t, CASE WHEN place < 0 THEN length(t) + place + 1 ELSE greatest(place, 1) END, size), '') END $$;

CREATE FUNCTION o_instr(t text, wanted text, place int, nth int) RETURNS numeric IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT coalesce((SELECT i FROM generate_series(1, length(t)) i
    WHERE starts_with(substr(t, i), wanted) AND (place > 0 AND i >= place OR place < 0 AND i <= length(t) + place + 1)
    ORDER BY i * sign(place) OFFSET nth - 1 LIMIT 1), 0) $$;

-- Letters and classes take in all of Unicode, while comparison stays by bytes.
CREATE FUNCTION o_upper(t text) RETURNS text IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN RETURN upper(t COLLATE "C.utf8"); END $$;

CREATE FUNCTION o_lower(t text) RETURNS text IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN RETURN lower(t COLLATE "C.utf8"); END $$;

-- The last of i and c counts, a period matches a newline only with n, and m is called w.
CREATE FUNCTION o_pattern(pattern text, flags text) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT '(?' || CASE WHEN flags ~ 'i[^c]*$' THEN 'i' ELSE 'c' END || CASE WHEN flags ~ 'm' THEN 'w' ELSE 's' END
    || CASE WHEN flags ~ 'x' THEN 'x)' ELSE ')' END
    || CASE WHEN flags ~ 'n' THEN pattern ELSE regexp_replace(pattern, '(?<!\\)\.', '[^\\n]', 'g') END $$;

CREATE FUNCTION o_regexp_like(t text, pattern text, flags text) RETURNS boolean IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN RETURN t COLLATE "C.utf8" ~ o_pattern(pattern, flags); END $$;

CREATE FUNCTION o_regexp_replace(t text, pattern text, replacement text, place int, nth int, flags text)
RETURNS text IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN
  IF place > length(t) THEN RETURN t; END IF;
  RETURN nullif(regexp_replace(t COLLATE "C.utf8", o_pattern(pattern, flags), replacement, place, nth), '');
END $$;

-- No 0 stands before the point.
CREATE FUNCTION o_text(x numeric) RETURNS text IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT regexp_replace(trim_scale(x)::text, '^(-?)0\.', '\1.') $$;

-- The dollar sign goes right before the digits. What does not fit is an error.
CREATE FUNCTION o_number_text(x numeric, model text) RETURNS text IMMUTABLE STRICT LANGUAGE plpgsql AS $$
DECLARE t text := to_char(x, replace(model, '$', ''));
BEGIN
  IF t LIKE '%#%' THEN RAISE numeric_value_out_of_range; END IF;
  RETURN CASE WHEN model LIKE '%$%' THEN regexp_replace(t, '[0-9.]', '$\&') ELSE t END;
END $$;

-- FM9.999EEEE. It rounds first, since PostgreSQL would write 9.9999 as 10.000e+00.
CREATE FUNCTION o_scientific(x numeric) RETURNS text IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN RETURN regexp_replace(trim(to_char(round(x, 4 - magnitude(x)), '9.999EEEE')), '0*e', 'E'); END $$;

-- FM holds for one element only in PostgreSQL, so a model comes as a list of them.
CREATE FUNCTION o_date_text(d timestamp, elements text[]) RETURNS text IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT string_agg(CASE e WHEN 'SSSSS' THEN lpad(to_char(d, e), 5, '0') ELSE to_char(d, replace(e, 'R', 'Y')) END, '' ORDER BY i)
  FROM unnest(elements) WITH ORDINALITY AS u(e, i) $$;

CREATE FUNCTION o_trunc(d timestamp, unit text) RETURNS timestamp IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT CASE unit
    WHEN 'CC' THEN date_trunc('century', d)
    WHEN 'YYYY' THEN date_trunc('year', d)
    WHEN 'IYYY' THEN to_date(to_char(d, 'IYYY') || '-01', 'IYYY-IW')
    WHEN 'Q' THEN date_trunc('quarter', d)
    WHEN 'MM' THEN date_trunc('month', d)
    WHEN 'WW' THEN d::date - (extract(doy FROM d)::int - 1) % 7
    WHEN 'W' THEN d::date - (extract(day FROM d)::int - 1) % 7
    WHEN 'IW' THEN date_trunc('week', d)
    WHEN 'DAY' THEN d::date - extract(dow FROM d)::int
    WHEN 'DD' THEN date_trunc('day', d)
    WHEN 'HH' THEN date_trunc('hour', d)
    WHEN 'MI' THEN date_trunc('minute', d) END $$;

CREATE FUNCTION o_round(d timestamp, unit text) RETURNS timestamp IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT CASE WHEN d >= start + half::interval THEN start + size::interval ELSE start END
  FROM o_trunc(d, unit) start, (VALUES
    ('CC', '50 years', '100 years'), ('YYYY', '6 months', '1 year'), ('Q', '1 month 15 days', '3 months'), ('MM', '15 days', '1 month'),
    ('WW', '84 hours', '7 days'), ('W', '84 hours', '7 days'), ('IW', '84 hours', '7 days'), ('DAY', '84 hours', '7 days'),
    ('DD', '12 hours', '1 day'), ('HH', '30 minutes', '1 hour'), ('MI', '30 seconds', '1 minute')) AS u(name, half, size)
  WHERE name = unit $$;
