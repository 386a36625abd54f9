/*
 * Existing tables
 *
 * Nothing records which columns are attached: their defaults say so, whoever
 * wrote them.  First come functions that only read the catalogs, then the
 * steps that attach, detach and sync are made of, then those three.
 *
 * Queries that run once for each column are in PL/pgSQL, which keeps their
 * plans.  Regular expressions do without backslashes, whose meaning depends on
 * standard_conforming_strings.
 */

--! 1.0.0
CREATE TYPE @extschema@.leaf_column AS (relation regclass, column_name name);
COMMENT ON TYPE @extschema@.leaf_column IS 'internal: a column of a table';
COMMENT ON COLUMN @extschema@.leaf_column.relation IS 'table of the column';
COMMENT ON COLUMN @extschema@.leaf_column.column_name IS 'name of the column';

CREATE FUNCTION @extschema@.leaf_column_names(cols @extschema@.leaf_column[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(label, ', ' ORDER BY label COLLATE "C")
    FROM unnest(cols) c, format('%s.%I', c.relation, c.column_name) label
$$;
COMMENT ON FUNCTION @extschema@.leaf_column_names(@extschema@.leaf_column[]) IS 'internal: list of columns for a message';

CREATE FUNCTION @extschema@.leaf_attribute(col @extschema@.leaf_column) RETURNS SETOF pg_attribute
    LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM pg_attribute
    WHERE attrelid = col.relation AND attname = col.column_name AND attnum > 0 AND NOT attisdropped;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_attribute(@extschema@.leaf_column) IS 'internal: catalog row of a column';

-- The capacity is null for a type that cannot hold a number.
CREATE FUNCTION @extschema@.leaf_column_type(
    col @extschema@.leaf_column, OUT base regtype, OUT is_text boolean, OUT capacity numeric)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WITH RECURSIVE layer (typid, typmod) AS (
        SELECT atttypid, atttypmod FROM @extschema@.leaf_attribute(col)
        UNION ALL
        SELECT typbasetype, typtypmod FROM layer JOIN pg_type ON oid = typid WHERE typtype = 'd')
    SELECT oid::regtype, typcategory = 'S',
           CASE WHEN oid = 'smallint'::regtype THEN 32767
                WHEN oid = 'integer'::regtype THEN 2147483647
                WHEN oid = 'bigint'::regtype THEN 9223372036854775807
                WHEN oid = 'real'::regtype THEN 2.0 ^ 24
                WHEN oid = 'double precision'::regtype THEN 2.0 ^ 53
                WHEN oid <> 'numeric'::regtype AND typcategory <> 'S' THEN NULL
                WHEN typmod < 0 THEN 'Infinity'
                WHEN typcategory = 'S' THEN 10.0 ^ least(size[1], 100) - 1
                WHEN size[2] BETWEEN 0 AND size[1] - 1 THEN 10.0 ^ (size[1] - size[2]) - 1
           END
    INTO base, is_text, capacity
    FROM layer JOIN pg_type ON oid = typid,
         CAST(regexp_match(format_type(oid, typmod), '[(]([0-9]+),?([0-9]+)?[)]$') AS numeric[]) size
    WHERE typtype <> 'd';
END $$;
COMMENT ON FUNCTION @extschema@.leaf_column_type(@extschema@.leaf_column) IS 'internal: type of a column beneath its domains, and the number up to which it holds every ID';

CREATE FUNCTION @extschema@.leaf_with_children(cols @extschema@.leaf_column[]) RETURNS @extschema@.leaf_column[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE family (relation, column_name) AS (
        SELECT coalesce(pg_partition_root(relation), relation), column_name FROM unnest(cols)
        UNION
        SELECT inhrelid::regclass, column_name
        FROM family JOIN pg_inherits ON inhparent = relation JOIN pg_class c ON c.oid = inhrelid
        WHERE NOT pg_is_other_temp_schema(c.relnamespace))
    SELECT ARRAY(SELECT (relation, column_name)::@extschema@.leaf_column FROM family)
$$;
COMMENT ON FUNCTION @extschema@.leaf_with_children(@extschema@.leaf_column[]) IS 'internal: these columns throughout their partitioned tables and inheritance children';

-- pg_depend is only a way in: pg_constraint has no index on the referenced table.
CREATE FUNCTION @extschema@.leaf_with_references(cols @extschema@.leaf_column[]) RETURNS SETOF @extschema@.leaf_column
    LANGUAGE plpgsql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp
    SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE holder (relid, num) AS (
        SELECT a.attrelid, a.attnum FROM unnest(cols) c, @extschema@.leaf_attribute(c) a
        UNION
        SELECT k.conrelid, k.conkey[array_position(k.confkey, num)]
        FROM holder, LATERAL (
            SELECT * FROM pg_constraint WHERE oid = ANY (ARRAY(
                SELECT objid FROM pg_depend
                WHERE (classid, refclassid, refobjid, refobjsubid, deptype)
                    = ('pg_constraint'::regclass, 'pg_class'::regclass, relid, num, 'n')))) k
        WHERE k.confrelid = relid AND num = ANY (k.confkey))
    SELECT relid::regclass, (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (relid, num)) FROM holder;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_with_references(@extschema@.leaf_column[]) IS 'internal: these columns and all that reference them, through any number of foreign keys';

/*
 * The settings fix how the expression is spelled.  Telling pg_get_expr the
 * table would make it wait for a lock, and only generated columns need that.
 */
CREATE FUNCTION @extschema@.leaf_default(
    col @extschema@.leaf_column, OUT expression text, OUT classid oid, OUT objid oid)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on SET quote_all_identifiers = off SET DateStyle = ISO AS $$
BEGIN
    SELECT regexp_replace(pg_get_expr(coalesce(d.adbin, t.typdefaultbin), 0, true),
                          '(::([a-z0-9_. ]|"[^"]*"|[(][0-9,]+[)])+)+$', ''),
           coalesce(d.tableoid, t.tableoid), coalesce(d.oid, t.oid)
    INTO expression, classid, objid
    FROM @extschema@.leaf_attribute(col) a
    JOIN pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    WHERE a.attgenerated = '' AND a.attidentity = '';
END $$;
COMMENT ON FUNCTION @extschema@.leaf_default(@extschema@.leaf_column) IS 'internal: default of a column or else of its domain, less outer casts, and the catalog row that holds it';

-- Parsed, not executed: whoever reads leaf_columns must not run a table owner's code.
CREATE FUNCTION @extschema@.leaf_parse_layout(argument text, prefix text) RETURNS @extschema@.snowflake_layout
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    literal text[] := regexp_match(argument, '^''([^'']*)''::(.*)snowflake_layout$');
    made text[] := regexp_match(argument,
        '^(.*)make_snowflake_layout[(](?:epoch => )?''([^'']*)''::timestamp with time zone'
        '(?:, (?:time_bits => )?([0-9]+))?(?:, (?:worker_bits => )?([0-9]+))?'
        '(?:, (?:sequence_bits => )?([0-9]+))?[)]$');
BEGIN
    IF argument = '' THEN
        RETURN 'default';
    ELSIF literal[2] = prefix THEN
        RETURN literal[1];
    ELSIF made[1] = prefix THEN
        RETURN @extschema@.make_snowflake_layout(made[2]::timestamptz, coalesce(made[3]::integer, 41),
            coalesce(made[4]::integer, 10), coalesce(made[5]::integer, 12));
    END IF;
    RETURN NULL;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_parse_layout(text, text) IS 'internal: layout that an argument of snowflake_next_id spells, or null';

CREATE FUNCTION @extschema@.leaf_generator(
    col @extschema@.leaf_column, OUT generator text, OUT tag text, OUT layout @extschema@.snowflake_layout)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
DECLARE
    expression text := (@extschema@.leaf_default(col)).expression;
    prefix text := coalesce(nullif('@extschema@'::regnamespace::text, 'pg_catalog') || '.', '');
    call text := substr(expression, length(prefix) + 1);
BEGIN
    IF expression IN ('gen_random_uuid()', $e$replace(gen_random_uuid()::text, '-'::text, ''::text)$e$) THEN
        generator := 'uuid';
    ELSIF starts_with(expression, prefix) THEN
        tag := replace(substring(call FROM
            '^leaf_next_id[(](?:tag => )?''((?:[^'']|'''')*)''(?:::[a-z0-9() ]+)*::text[)]$'), '''''', '''');
        layout := @extschema@.leaf_parse_layout(
            substring(call FROM '^snowflake_next_id[(](?:layout => )?(.*)[)]$'), prefix);
        generator := CASE WHEN tag IS NOT NULL THEN 'segment' WHEN layout IS NOT NULL THEN 'snowflake' END;
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_generator(@extschema@.leaf_column) IS 'internal: generator that is the default of a column, if any';

CREATE FUNCTION @extschema@.leaf_generators()
    RETURNS TABLE (col @extschema@.leaf_column, generator text, tag text, layout @extschema@.snowflake_layout)
    LANGUAGE sql STABLE ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
    WITH candidate (col) AS MATERIALIZED (
        SELECT (c.oid, a.attname)::@extschema@.leaf_column
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
        WHERE c.relkind IN ('r', 'p', 'f', 'v') AND NOT pg_is_other_temp_schema(c.relnamespace)
          -- A rough first look spares most columns the exact one.
          AND CASE WHEN a.attgenerated = ''
                   THEN pg_get_expr(coalesce(d.adbin, t.typdefaultbin), 0) ~ '_next_id|gen_random_uuid' END)
    SELECT col, g.* FROM candidate, @extschema@.leaf_generator(col) g WHERE g.generator IS NOT NULL
$$;
COMMENT ON FUNCTION @extschema@.leaf_generators() IS 'internal: every column whose default is a generator, except in temporary tables of other connections';

CREATE FUNCTION @extschema@.leaf_columns_on_tag(tag text) RETURNS @extschema@.leaf_column[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT g.col FROM @extschema@.leaf_generators() g WHERE g.tag = leaf_columns_on_tag.tag)
$$;
COMMENT ON FUNCTION @extschema@.leaf_columns_on_tag(text) IS 'internal: columns whose default draws from a tag';

CREATE FUNCTION @extschema@.leaf_sequences_of(cols @extschema@.leaf_column[]) RETURNS regclass[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT seqrelid::regclass
        FROM unnest(cols) c, @extschema@.leaf_default(c) e
        JOIN pg_depend d USING (classid, objid)
        JOIN pg_sequence ON (d.refclassid, d.refobjid) = ('pg_class'::regclass, seqrelid)
        WHERE e.expression LIKE '%nextval(%'
        UNION
        SELECT seqrelid::regclass
        FROM unnest(cols) c, @extschema@.leaf_attribute(c) a
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
        JOIN pg_sequence ON (d.classid, d.objid) = ('pg_class'::regclass, seqrelid)
        ORDER BY 1)
$$;
COMMENT ON FUNCTION @extschema@.leaf_sequences_of(@extschema@.leaf_column[]) IS 'internal: sequences that these columns draw from or own';

CREATE FUNCTION @extschema@.leaf_identity_column(seq regclass) RETURNS SETOF @extschema@.leaf_column
    LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    SELECT attrelid::regclass, attname
    FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
    WHERE (classid, objid, deptype) = ('pg_class'::regclass, seq, 'i')
$$;
COMMENT ON FUNCTION @extschema@.leaf_identity_column(regclass) IS 'internal: identity column to which a sequence belongs, if any';

CREATE FUNCTION @extschema@.leaf_is_nextval(expression text) RETURNS boolean
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT expression ~ '^nextval[(]''([^'']|'''')*''::regclass[)]$'
$$;
COMMENT ON FUNCTION @extschema@.leaf_is_nextval(text) IS 'internal: whether a default takes its values straight from a sequence';

CREATE FUNCTION @extschema@.leaf_columns_on_sequences(seqs regclass[]) RETURNS @extschema@.leaf_column[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT col
        FROM pg_depend d
        JOIN pg_attrdef e ON (d.classid, d.objid) = ('pg_attrdef'::regclass, e.oid)
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (e.adrelid, e.adnum)
        JOIN pg_class c ON c.oid = a.attrelid,
        LATERAL (SELECT (c.oid, a.attname)::@extschema@.leaf_column) AS candidate (col)
        WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = ANY (seqs::oid[])
          AND NOT pg_is_other_temp_schema(c.relnamespace)
          AND @extschema@.leaf_is_nextval((@extschema@.leaf_default(col)).expression)
        UNION
        SELECT col FROM unnest(seqs) seq, @extschema@.leaf_identity_column(seq) col)
$$;
COMMENT ON FUNCTION @extschema@.leaf_columns_on_sequences(regclass[]) IS 'internal: columns that take their values straight from these sequences';

CREATE FUNCTION @extschema@.leaf_inserters(cols @extschema@.leaf_column[]) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A default is evaluated with the rights of whoever writes to the view, or fires the rule.
    WITH RECURSIVE entrance (relid, privilege) AS (
        SELECT relation::oid, 'INSERT' FROM unnest(cols)
        UNION
        SELECT r.ev_class, CASE r.ev_type WHEN '2' THEN 'UPDATE' WHEN '3' THEN 'INSERT'
                                          WHEN '4' THEN 'DELETE' ELSE privilege END
        FROM entrance
        JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_class'::regclass, relid)
        JOIN pg_rewrite r ON (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid))
    SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM entrance,
         LATERAL (SELECT coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = relid
                  UNION ALL
                  SELECT attacl FROM pg_attribute WHERE attrelid = relid AND NOT attisdropped) AS granted (acl),
         aclexplode(acl)
    WHERE privilege_type = privilege
    ORDER BY 1
$$;
COMMENT ON FUNCTION @extschema@.leaf_inserters(@extschema@.leaf_column[]) IS 'internal: grantees that may insert into the tables of these columns, also through views and rules';

CREATE FUNCTION @extschema@.leaf_default_tag(col @extschema@.leaf_column) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN length(tag) <= 128 THEN tag
                ELSE left(tag, 119) || '~' || left(encode(sha256(convert_to(tag, getdatabaseencoding())), 'hex'), 8) END
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
         concat_ws('.', n.nspname, c.relname, col.column_name) tag
    WHERE c.oid = col.relation
$$;
COMMENT ON FUNCTION @extschema@.leaf_default_tag(@extschema@.leaf_column) IS 'internal: schema.table.column, ending in a hash if too long for a tag';

CREATE FUNCTION @extschema@.leaf_free_sequence_name(col @extschema@.leaf_column) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s.%I', c.relnamespace::regnamespace, candidate)
    FROM pg_class c, generate_series(0, 20) attempt, generate_series(0, 63) kept,
         concat(left(c.relname || '_' || col.column_name, kept), '_seq', nullif(attempt, 0)) candidate
    WHERE c.oid = col.relation AND candidate::name = candidate
      AND NOT EXISTS (SELECT FROM pg_class WHERE (relname, relnamespace) = (candidate::name, c.relnamespace))
    ORDER BY kept DESC, attempt LIMIT 1
$$;
COMMENT ON FUNCTION @extschema@.leaf_free_sequence_name(@extschema@.leaf_column) IS 'internal: unused name like that of a serial column''s sequence';

CREATE FUNCTION @extschema@.leaf_layout_max_id(layout @extschema@.snowflake_layout) RETURNS bigint
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- The first ID of the last millisecond, plus all but one of a millisecond's IDs.
    SELECT @extschema@.snowflake_min_id(@extschema@.snowflake_expires_at(layout) - interval '1 ms', layout) - 1
         + @extschema@.snowflake_min_id(@extschema@.snowflake_timestamp(0::bigint, layout) + interval '1 ms', layout)
$$;
COMMENT ON FUNCTION @extschema@.leaf_layout_max_id(@extschema@.snowflake_layout) IS 'internal: highest ID of a layout';

CREATE FUNCTION @extschema@.leaf_too_narrow(cols @extschema@.leaf_column[], id numeric) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.leaf_column_names(array_agg(c))
    FROM unnest(cols) c, @extschema@.leaf_column_type(c) t WHERE t.capacity < id
$$;
COMMENT ON FUNCTION @extschema@.leaf_too_narrow(@extschema@.leaf_column[], numeric) IS 'internal: names of the columns that cannot hold an ID, or null';

CREATE FUNCTION @extschema@.leaf_percent_of_column(col @extschema@.leaf_column, id bigint) RETURNS numeric
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT 100.0 * id / least(min(t.capacity), 9223372036854775807)
    FROM @extschema@.leaf_with_references(ARRAY[col]) c, @extschema@.leaf_column_type(c) t
$$;
COMMENT ON FUNCTION @extschema@.leaf_percent_of_column(@extschema@.leaf_column, bigint) IS 'internal: an ID against the narrowest of a column and those that reference it';

CREATE FUNCTION @extschema@.leaf_percent_of_layout(layout @extschema@.snowflake_layout) RETURNS numeric
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT 100 * greatest(extract(epoch FROM now()) - began, 0) / (ends - began)
    FROM extract(epoch FROM @extschema@.snowflake_timestamp(0::bigint, layout)) began,
         extract(epoch FROM @extschema@.snowflake_expires_at(layout)) ends
$$;
COMMENT ON FUNCTION @extschema@.leaf_percent_of_layout(@extschema@.snowflake_layout) IS 'internal: share of a layout''s time that has passed';

-- A node of an allocator has no current max_id, so its next ID stands in.
CREATE VIEW @extschema@.leaf_columns AS
SELECT (g.col).relation,
       (g.col).column_name,
       g.generator,
       g.tag AS biz_tag,
       round(coalesce(@extschema@.leaf_percent_of_column(g.col, greatest(s.max_id, s.next_id)),
                      @extschema@.leaf_percent_of_layout(g.layout)), 4) AS percent_used
FROM @extschema@.leaf_generators() g
LEFT JOIN @extschema@.leaf_segments s ON s.biz_tag = g.tag;
GRANT SELECT ON @extschema@.leaf_columns TO pg_monitor, pg_database_owner;
COMMENT ON VIEW @extschema@.leaf_columns IS 'columns whose default is a generator, and how near each is to running out';
COMMENT ON COLUMN @extschema@.leaf_columns.relation IS 'table of the column';
COMMENT ON COLUMN @extschema@.leaf_columns.column_name IS 'name of the column';
COMMENT ON COLUMN @extschema@.leaf_columns.generator IS 'segment, snowflake or uuid';
COMMENT ON COLUMN @extschema@.leaf_columns.biz_tag IS 'tag that a segment column draws from';
COMMENT ON COLUMN @extschema@.leaf_columns.percent_used IS 'max_id against the narrowest type among the column and those that reference it, or the share of the layout''s time that has passed; null for uuid or a missing tag';
