/*
 * Loads an export of Meituan Leaf's leaf_alloc table from standard input:
 *
 *     psql -X -f import-leaf.sql -v format=tsv < leaf_alloc.tsv
 *
 * It creates the missing tags and advances the others, all or none of them.
 * migrating.md explains the variables format, delimiter, encoding and headroom.
 */
\set ON_ERROR_STOP on
\set QUIET on
\set SHOW_CONTEXT never

\if :{?format} \else \set format '' \endif
\if :{?delimiter} \else \set delimiter '' \endif
\if :{?encoding} \else \set encoding UTF8 \endif
\if :{?headroom} \else \set headroom 0 \endif

BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL standard_conforming_strings = on;
SET LOCAL jit = off;

CREATE FUNCTION pg_temp.refuse(complaint text, advice text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = complaint, HINT = advice;
END $$;

CREATE FUNCTION pg_temp.is_between(field text, low numeric, high numeric) RETURNS boolean
    RETURN CASE WHEN field ~ '^[0-9]+$' THEN field::numeric BETWEEN low AND high ELSE false END;

SELECT CASE WHEN :'format' NOT IN ('tsv', 'csv', 'outfile-csv')
            THEN pg_temp.refuse('format must be tsv, csv or outfile-csv', 'Give psql an option such as -v format=tsv.')
            WHEN :'delimiter' !~ '^[^[:alnum:]"\\\r\n]?$'
            THEN pg_temp.refuse('delimiter must be one character that separates fields', 'A tab, a comma or a semicolon is usually found without it.')
            WHEN NOT pg_temp.is_between(:'headroom', 0, 9223372036854775807)
            THEN pg_temp.refuse('headroom must be a whole number, zero or more', 'It is added to every max_id in the file.')
       END AS checked \gset


-- Split the file into fields.  COPY would need to know their number, and stops
-- at a blank line.

\set bytes `base64`

CREATE TEMP TABLE file AS
SELECT :'format' AS format, :'headroom'::numeric AS headroom,
       CASE WHEN content ~ '\n' THEN content ELSE translate(content, E'\r', E'\n') END || E'\n' AS content,
       :'delimiter' <> '' AS delimiter_is_given,

       -- What stands next to the heading max_id, or else around the first number
       coalesce(nullif(:'delimiter', ''),
                CASE WHEN :'format' = 'tsv' THEN E'\t' END,
                substring(content FROM '(?i)max.?id[" ]*([,;|\t])'),
                substring(content FROM '(?i)([,;|\t])[" ]*max.?id'),
                substring(content FROM '([,;|\t])[" ]*[0-9]+[" ]*\1'),
                ',') AS delimiter
FROM regexp_replace(convert_from(decode(:'bytes', 'base64'), :'encoding'), '^\uFEFF', '') content;

-- MySQL's escapes.  Text cannot hold a zero byte, so \0 becomes SUB.
CREATE FUNCTION pg_temp.unescape(field text) RETURNS text
RETURN array_to_string(ARRAY(
    SELECT regexp_replace(replace(replace(replace(replace(piece, '\t', E'\t'), '\n', E'\n'), '\r', E'\r'), '\0', E'\x1A'),
                          '\\(.)', '\1', 'g')
    FROM string_to_table(field, '\\') piece), '\');

CREATE TEMP TABLE field AS
WITH syntax AS (
    SELECT *, CASE format WHEN 'csv' THEN ' *"(?:[^"]|"")*" *'
                          WHEN 'outfile-csv' THEN ' *"(?:[^"\\]|\\.)*" *' END AS in_quotes,
           format(CASE format WHEN 'csv' THEN '[^\%s\r\n]*' ELSE '(?:[^\%s\n\\]|\\.)*\\?' END, delimiter) AS bare
    FROM file),
token AS MATERIALIZED (
    SELECT place, format, is_quoted, raw,
           1 + count(*) FILTER (WHERE ends_row) OVER (ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS n
    FROM syntax,
         regexp_matches(content, format('(%s)(\%s|\r?\n|\r)', concat_ws('|', in_quotes, bare), delimiter), 'g')
             WITH ORDINALITY AS m (part, place),
         LATERAL (SELECT part[2] <> delimiter) e (ends_row),
         LATERAL (SELECT CASE WHEN ends_row THEN rtrim(part[1], E'\r') ELSE part[1] END) r (raw),
         coalesce(raw ~ ('^' || in_quotes || '$'), false) is_quoted)
SELECT n, row_number() OVER (PARTITION BY n ORDER BY place) AS position, raw, is_quoted,
       CASE WHEN btrim(inside) = '\N' THEN NULL
            WHEN format = 'csv' AND is_quoted THEN replace(inside, '""', '"')
            WHEN format <> 'csv' AND strpos(inside, '\') > 0 THEN pg_temp.unescape(inside)
            ELSE inside END AS value
FROM token, LATERAL (SELECT CASE WHEN is_quoted THEN left(substr(btrim(raw), 2), -1) ELSE raw END) i (inside);

DELETE FROM field WHERE n IN (SELECT n FROM field GROUP BY n HAVING bool_and(btrim(raw) IN ('', '""')));


-- Find the columns: by the header if there is one, or else in Leaf's order.

CREATE TEMP TABLE heading AS
WITH named AS (SELECT n, position, regexp_replace(lower(value), '[\s_`"-]', '', 'g') AS name
               FROM field WHERE n IN (SELECT n FROM field WHERE value ~* 'biz.?tag'))
SELECT * FROM named
WHERE n = (SELECT n FROM named GROUP BY n HAVING array_agg(name) @> '{biztag, maxid}' ORDER BY n LIMIT 1);

INSERT INTO heading
SELECT 0, position, name FROM unnest('{biztag, maxid, step, description, updatetime}'::text[]) WITH ORDINALITY h (name, position)
WHERE NOT EXISTS (SELECT FROM heading);

-- If the first row has a space after its separator, such spaces are no data.
UPDATE field SET value = ltrim(value)
WHERE NOT is_quoted AND position > 1
  AND (SELECT raw LIKE ' %' FROM field WHERE position = 2 AND n >= (SELECT min(n) FROM heading) ORDER BY n LIMIT 1);

CREATE TEMP TABLE export AS
SELECT f.n,
       min(value) FILTER (WHERE name = 'biztag') AS biz_tag,
       btrim(min(value) FILTER (WHERE name = 'maxid')) AS max_id,
       btrim(min(value) FILTER (WHERE name = 'step')) AS step,
       nullif(nullif(min(value) FILTER (WHERE name = 'description'), 'NULL'), '\N') AS description,
       count(*) AS fields,
       count(*) FILTER (WHERE btrim(raw) NOT IN ('', '""')) AS filled,
       bool_or(name IS NULL AND btrim(raw) NOT IN ('', '""')) AS overflows,
       bool_or(NOT is_quoted AND raw ~ '^ *"') AS has_stray_quote,
       bool_or(raw LIKE '"%"' AND (name IS DISTINCT FROM 'description' OR raw LIKE '"%""%"')) AS looks_quoted,
       bool_or(NOT is_quoted AND raw ~ '\\[\\tn\t]|\\$') AS looks_escaped
FROM field f LEFT JOIN heading USING (position)
WHERE f.n <> (SELECT min(n) FROM heading)
GROUP BY f.n;

-- A title above the header
DELETE FROM export WHERE n < (SELECT min(n) FROM heading) AND filled = 1;


-- Stop at the first thing that is in doubt.

DO $$
DECLARE
    header bigint := min(n) FROM heading;
    width bigint := max(position) FROM heading WHERE name <> '';
    repeated text := min(name) FROM (SELECT name FROM heading WHERE name IN ('biztag', 'maxid', 'step', 'description')
                                     GROUP BY name HAVING count(*) > 1) r;
    options record;
    highest numeric;
    entry record;
    place text;
BEGIN
    SELECT format, headroom, delimiter, delimiter_is_given INTO options FROM file;
    highest := 9223372036854775807 - options.headroom;

    IF repeated IS NOT NULL THEN
        PERFORM pg_temp.refuse(format('the header has the column %s twice', regexp_replace(repeated, '(tag|id)$', '_\1')),
            'Remove the one that is not from leaf_alloc.');
    ELSIF NOT EXISTS (SELECT FROM heading WHERE name = 'step') THEN
        PERFORM pg_temp.refuse('the header has no column step', 'Export biz_tag, max_id, step and description.');
    END IF;

    FOR entry IN
        SELECT e.*, min(n) OVER (PARTITION BY e.biz_tag) AS first_n, n = min(n) OVER () AS is_first,
               min(fields) OVER () AS fewest_fields, a.spellings
        FROM export e
        LEFT JOIN (SELECT lower(biz_tag), array_agg(biz_tag::text) FROM leaf_alloc GROUP BY 1)
            AS a (folded, spellings) ON a.folded = lower(e.biz_tag)
        ORDER BY n
    LOOP
        place := format('row %s, tag "%s": ', entry.n, left(entry.biz_tag, 140));

        IF entry.n < header THEN
            PERFORM pg_temp.refuse(format('row %s stands above the header, which is row %s', entry.n, header),
                'Remove it, or move it down if it is a tag.');
        ELSIF entry.is_first AND entry.fields = 1 THEN
            PERFORM pg_temp.refuse(format('row %s does not have the separator %s', entry.n, to_json(options.delimiter)),
                'Set format or delimiter to match the file, or remove the row.');
        ELSIF options.format = 'tsv' AND entry.looks_quoted THEN
            PERFORM pg_temp.refuse(place || 'fields are in quotes, which format tsv would keep',
                'Use format csv or outfile-csv.');
        ELSIF options.format <> 'tsv' AND entry.has_stray_quote THEN
            PERFORM pg_temp.refuse(place || 'a quoted field does not end with its quote',
                'Format csv expects "" for a quote within a field, and outfile-csv expects \".');
        ELSIF entry.is_first AND header = 0 AND concat(entry.max_id, entry.step) !~ '[0-9]' THEN
            PERFORM pg_temp.refuse(format('row %s is neither a tag nor the header of leaf_alloc', entry.n),
                'A header names the columns biz_tag, max_id and step.');
        ELSIF options.format = 'csv' AND options.delimiter = E'\t' AND NOT options.delimiter_is_given AND entry.looks_escaped THEN
            PERFORM pg_temp.refuse(place || 'a backslash may be text or one of MySQL''s escapes',
                'Use format tsv if MySQL wrote the file. Otherwise set delimiter to a tab.');
        ELSIF entry.fields NOT BETWEEN width AND greatest(width, entry.fewest_fields) OR entry.overflows THEN
            PERFORM pg_temp.refuse(place || format('it has %s fields instead of %s', entry.fields, width),
                CASE header WHEN 0 THEN 'Without a header, the columns are biz_tag, max_id, step, description and update_time.'
                            ELSE 'Look for a separator or a line break that is not in quotes.' END);
        ELSIF coalesce(length(entry.biz_tag), 0) NOT BETWEEN 1 AND 128 THEN
            PERFORM pg_temp.refuse(place || 'a tag must be 1 to 128 characters long',
                'Rename the tag or remove the row.');
        ELSIF entry.biz_tag ~ '^[\s\u00A0\u3000]|[\s\u00A0\u3000]$|[[:cntrl:]\u200B\uFEFF]' THEN
            PERFORM pg_temp.refuse(place || 'the tag has a space at one end or an invisible character',
                'Remove it. If callers really send it, create this tag with leaf_create_tag instead.');
        ELSIF NOT pg_temp.is_between(entry.max_id, 0, highest) THEN
            PERFORM pg_temp.refuse(place || format('max_id "%s" is not a whole number from 0 to %s', entry.max_id, highest),
                'Use the file as MySQL wrote it: a spreadsheet rounds large numbers.');
        ELSIF NOT pg_temp.is_between(entry.step, 1, 2147483647) THEN
            PERFORM pg_temp.refuse(place || format('step "%s" is not a whole number from 1 to 2147483647', entry.step),
                'Any step is safe; 1000 is the default.');
        ELSIF length(entry.description) > 256 THEN
            PERFORM pg_temp.refuse(place || 'the description is longer than 256 characters',
                'Shorten it, or look for an unclosed quote.');
        ELSIF entry.n <> entry.first_n THEN
            PERFORM pg_temp.refuse(place || format('the tag is also in row %s', entry.first_n),
                'Import each export by itself; the highest max_id wins.');
        ELSIF entry.biz_tag <> ALL (entry.spellings) THEN
            PERFORM pg_temp.refuse(place || format('it differs only in case from the existing tag "%s"', entry.spellings[1]),
                'Tags are case-sensitive here. Rename one to match, or create both if they are meant to be apart.');
        END IF;
    END LOOP;

    IF NOT FOUND THEN
        PERFORM pg_temp.refuse('the file has no tags', 'Check that the export succeeded, and that psql can run the program base64.');
    END IF;
END $$;


-- Apply it.

CREATE TEMP TABLE import AS
SELECT e.biz_tag, at_least, e.step::integer, e.description,
       CASE WHEN a.max_id IS NULL THEN 'created' WHEN a.max_id < at_least THEN 'advanced' ELSE 'kept' END AS action
FROM export e LEFT JOIN leaf_alloc a USING (biz_tag), CAST(e.max_id::bigint + :'headroom' AS bigint) at_least;

DO $$
BEGIN
    PERFORM leaf_create_tag(biz_tag, at_least, step, description) FROM import WHERE action = 'created';

    -- Even where max_id is high enough, this server may have lower IDs buffered.
    PERFORM leaf_advance_tag(biz_tag, at_least) FROM import WHERE action <> 'created' ORDER BY biz_tag;
END $$;

COMMIT;

SELECT biz_tag, action, max_id FROM import JOIN leaf_alloc USING (biz_tag) ORDER BY biz_tag;

DROP TABLE file, field, heading, export, import;
DROP FUNCTION pg_temp.refuse, pg_temp.is_between, pg_temp.unescape;
