/*
 * Attach, detach and sync
 */

--! 1.0.0
/*
 * A snapshot that outlasts the wait for a lock would hide the rows, and the
 * defaults, that the lock's last holder committed.
 */
CREATE FUNCTION @extschema@.leaf_lock_tables(cols @extschema@.leaf_column[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rel record;
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE feature_not_supported USING
            MESSAGE = format('cannot attach or detach a column at isolation level %s',
                             upper(current_setting('transaction_isolation'))),
            DETAIL = 'The transaction''s snapshot could hide IDs that are already stored.',
            HINT = 'Start the transaction with BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;

    FOR rel IN SELECT oid::regclass AS name, relkind, relowner FROM pg_class
               WHERE oid IN (SELECT relation FROM unnest(cols)) ORDER BY relispartition, oid
    LOOP
        IF NOT pg_has_role(rel.relowner, 'USAGE') THEN
            RAISE insufficient_privilege USING
                MESSAGE = format('must be owner of table %s', rel.name),
                HINT = format('Run this as a member of role %s.', rel.relowner::regrole);
        ELSIF rel.relkind IN ('r', 'p') THEN
            EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', rel.name);
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_lock_tables(@extschema@.leaf_column[]) IS 'internal: checks that the caller owns the tables of these columns, and locks them';

CREATE FUNCTION @extschema@.leaf_check_table(tbl regclass) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kind "char" := relkind FROM pg_class WHERE oid = tbl;
BEGIN
    IF kind IS NULL THEN
        RAISE undefined_table USING MESSAGE = format('relation with OID %s does not exist', tbl::oid);
    ELSIF kind NOT IN ('r', 'p', 'f') THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a table', tbl),
            HINT = 'Name the table that stores the IDs.';
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_check_table(regclass) IS 'internal: raises the error for a relation that is not a table';

CREATE FUNCTION @extschema@.leaf_open_column(tbl regclass, col name) RETURNS @extschema@.leaf_column
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    root @extschema@.leaf_column := (coalesce(pg_partition_root(tbl), tbl), col);
BEGIN
    PERFORM @extschema@.leaf_check_argument(tbl IS NOT NULL AND col IS NOT NULL,
                'table and column must not be null'::text),
            @extschema@.leaf_check_table(tbl),
            @extschema@.leaf_lock_tables(ARRAY[root]);

    IF NOT EXISTS (SELECT FROM @extschema@.leaf_attribute(root)) THEN
        RAISE undefined_column USING
            MESSAGE = format('column "%s" of table %s does not exist', col, tbl),
            HINT = 'Give the name as it is stored: case counts, and it takes no double quotes.';
    END IF;
    RETURN root;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_open_column(regclass, name) IS 'internal: checks and locks the column that a caller named; for a partition, that of its whole table';

-- Until a table is locked its defaults can change, so look again after each round.
CREATE FUNCTION @extschema@.leaf_lock_for_attach(col @extschema@.leaf_column) RETURNS @extschema@.leaf_column[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    locked @extschema@.leaf_column[] := ARRAY[col];
    cols @extschema@.leaf_column[];
BEGIN
    LOOP
        cols := @extschema@.leaf_with_children(
            locked || @extschema@.leaf_columns_on_sequences(@extschema@.leaf_sequences_of(locked)));
        IF cols <@ locked THEN
            RETURN cols;
        END IF;
        PERFORM @extschema@.leaf_lock_tables(cols);
        locked := cols;
    END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_lock_for_attach(@extschema@.leaf_column) IS 'internal: locks and returns a column, its children and all that share a sequence with them';

CREATE FUNCTION @extschema@.leaf_lock_for_detach(
    col @extschema@.leaf_column, tag text, layout @extschema@.snowflake_layout) RETURNS @extschema@.leaf_column[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    locked @extschema@.leaf_column[] := ARRAY[col];
    cols @extschema@.leaf_column[];
BEGIN
    LOOP
        cols := CASE WHEN tag IS NOT NULL THEN @extschema@.leaf_columns_on_tag(tag)
                     ELSE ARRAY(SELECT c FROM unnest(@extschema@.leaf_with_children(ARRAY[col])) c,
                                              @extschema@.leaf_generator(c) g
                                WHERE g.layout OPERATOR(@extschema@.=) leaf_lock_for_detach.layout) END;
        IF cols <@ locked THEN
            RETURN cols;
        END IF;
        PERFORM @extschema@.leaf_lock_tables(cols);
        locked := cols;
    END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_lock_for_detach(@extschema@.leaf_column, text, @extschema@.snowflake_layout) IS 'internal: locks and returns the columns on a tag, or a snowflake column and its children';

/*
 * Values that no generator could produce, such as words or numbers beyond
 * bigint, do not count.  With row_security off, a policy that would hide rows
 * raises an error instead.  Views store nothing, and a parent is read together
 * with its children.  A superuser must not read as the table's owner, who may
 * see fewer rows of a foreign table.
 */
CREATE FUNCTION @extschema@.leaf_highest_stored(cols @extschema@.leaf_column[]) RETURNS numeric
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    col record;
    stored numeric;
    highest numeric;
BEGIN
    FOR col IN
        SELECT c.*, CASE WHEN t.base IN ('real'::regtype, 'double precision'::regtype)
                         -- Their cast to numeric keeps too few digits.
                         THEN 'CASE WHEN abs(stored.%1$I) < 2 ^ 63 THEN floor(stored.%1$I)::bigint END'
                         WHEN t.capacity IS NOT NULL AND NOT t.is_text THEN 'stored.%1$I'
                         ELSE $e$substring(concat(stored.%1$I) COLLATE "C" FROM '^([0-9]{1,19}) *$')::numeric$e$
                    END AS number
        FROM (SELECT * FROM unnest(cols)
              EXCEPT
              SELECT inhrelid, column_name FROM unnest(cols) JOIN pg_inherits ON inhparent = relation) c
        JOIN pg_class ON oid = c.relation,
        @extschema@.leaf_column_type((c.relation, c.column_name)::@extschema@.leaf_column) t
        WHERE relkind <> 'v'
    LOOP
        EXECUTE format('SELECT max(%1$s) FROM %2$s stored WHERE %1$s <= 9223372036854775807',
                       format(col.number, col.column_name), col.relation) INTO stored;
        highest := greatest(highest, floor(stored));
    END LOOP;
    RETURN highest;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_highest_stored(@extschema@.leaf_column[]) IS 'internal: highest ID in these columns, or null';

/*
 * LOCK TABLE refuses sequences, but any ALTER SEQUENCE holds nextval off.
 * last_value covers the caches of all connections.  Some clients treat the
 * whole increment after a value as theirs, so that counts as used too.
 */
CREATE FUNCTION @extschema@.leaf_stop_sequence(seq regclass) RETURNS numeric
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    state record;
BEGIN
    EXECUTE format('ALTER SEQUENCE %s NO CYCLE', seq);
    EXECUTE format('SELECT last_value::numeric, is_called FROM %s', seq) INTO state;

    RETURN CASE WHEN seqincrement < 0 THEN greatest(seqstart, state.last_value)
                WHEN state.is_called THEN state.last_value + seqincrement - 1
                ELSE state.last_value - 1 END
           FROM pg_sequence WHERE seqrelid = seq;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_stop_sequence(regclass) IS 'internal: locks a sequence and returns the highest value that it may have handed out';

CREATE FUNCTION @extschema@.leaf_highest_reserved(tag text) RETURNS numeric
    LANGUAGE sql STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT max_id - 1.0 FROM @extschema@.leaf_alloc WHERE biz_tag = tag FOR NO KEY UPDATE
$$;
COMMENT ON FUNCTION @extschema@.leaf_highest_reserved(text) IS 'internal: locks a tag and returns the highest ID that it may have handed out';

CREATE FUNCTION @extschema@.leaf_highest_drawn(layout @extschema@.snowflake_layout) RETURNS numeric
    LANGUAGE sql STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN clock_timestamp() < @extschema@.snowflake_expires_at(layout)
                THEN @extschema@.snowflake_next_id(layout) END
$$;
COMMENT ON FUNCTION @extschema@.leaf_highest_drawn(@extschema@.snowflake_layout) IS 'internal: bound on the snowflake IDs drawn so far; null if the layout has expired';

/*
 * This takes no lock, which would make the caller's later draws part of its
 * transaction.  The order of the two looks makes up for that: what has left
 * the row before the first is in the buffers, or on its way, at the second.
 */
CREATE FUNCTION @extschema@.leaf_lowest_unused(tag text) RETURNS numeric
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unreserved numeric := max_id FROM @extschema@.leaf_alloc WHERE biz_tag = tag;
BEGIN
    RETURN least(unreserved, @extschema@.leaf_lowest_buffered(tag));
END $$;
COMMENT ON FUNCTION @extschema@.leaf_lowest_unused(text) IS 'internal: lowest ID that a tag could still hand out';

CREATE FUNCTION @extschema@.leaf_id_after(highest numeric) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF highest >= 9223372036854775807 THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('no ID is left above %s', trunc(highest)),
            HINT = 'Renumber the highest rows, or set the old sequence back.';
    END IF;
    RETURN greatest(highest, 0) + 1;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_id_after(numeric) IS 'internal: first positive ID above a number';

CREATE FUNCTION @extschema@.leaf_catch_up(tag text, highest numeric) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    action text;
BEGIN
    IF NOT EXISTS (SELECT FROM @extschema@.leaf_alloc WHERE biz_tag = tag) THEN
        PERFORM @extschema@.leaf_create_tag(tag, @extschema@.leaf_id_after(highest), 1000, NULL::text, true);
        action := 'created';
    END IF;

    -- Even a new tag can lag, if another transaction created it first.
    IF @extschema@.leaf_lowest_unused(tag) <= highest THEN
        PERFORM @extschema@.leaf_advance_tag(tag, @extschema@.leaf_id_after(highest));
        action := coalesce(action, 'advanced');
    END IF;
    RETURN action;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_catch_up(text, numeric) IS 'internal: creates or advances a tag, if need be, so that its IDs are above a number; says which';

CREATE FUNCTION @extschema@.leaf_check_room(cols @extschema@.leaf_column[], next_id numeric) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    narrow text := @extschema@.leaf_too_narrow(cols, next_id);
BEGIN
    IF narrow IS NOT NULL THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('the next ID, %s, does not fit every column', trunc(next_id)),
            DETAIL = format('Too narrow: %s.', narrow),
            HINT = 'Change their type to bigint first.';
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_check_room(@extschema@.leaf_column[], numeric) IS 'internal: raises the error for columns that cannot hold the next ID';

CREATE FUNCTION @extschema@.leaf_check_types(cols @extschema@.leaf_column[], generator text) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    col record;
BEGIN
    FOR col IN
        SELECT @extschema@.leaf_column_names(ARRAY[c]) AS name, t.*,
               a.attgenerated, format_type(a.atttypid, a.atttypmod) AS declared
        FROM unnest(cols) c, @extschema@.leaf_attribute(c) a, @extschema@.leaf_column_type(c) t
    LOOP
        IF col.attgenerated <> '' THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column %s is a generated column', col.name),
                HINT = 'Make it a plain column first, with ALTER TABLE ... DROP EXPRESSION.';
        ELSIF generator = 'uuid' AND col.base <> 'uuid'::regtype AND NOT col.is_text
           OR generator <> 'uuid' AND col.capacity IS NULL THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column %s of type %s cannot hold %s IDs', col.name, col.declared, generator),
                HINT = 'Use segment or snowflake for a number or text column, and uuid for a uuid or text column.';
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_check_types(@extschema@.leaf_column[], text) IS 'internal: raises the error for a column that cannot take a generator as its default';

CREATE FUNCTION @extschema@.leaf_check_old_defaults(cols @extschema@.leaf_column[]) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    col record;
BEGIN
    FOR col IN
        SELECT @extschema@.leaf_column_names(ARRAY[c]) AS name, d.expression,
               @extschema@.leaf_sequences_of(ARRAY[c]) AS seqs
        FROM unnest(cols) c, @extschema@.leaf_default(c) d, @extschema@.leaf_generator(c) g
        WHERE g.generator IS NULL AND NOT @extschema@.leaf_is_nextval(d.expression)
    LOOP
        -- The catalogs know nothing of a sequence that is named in text.
        IF col.expression LIKE '%nextval(%' AND cardinality(col.seqs) = 0 THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('cannot tell which sequence column %s draws from', col.name),
                DETAIL = format('Its default, %s, looks the sequence up at each call.', col.expression),
                HINT = 'Write this default, and any other on that sequence, as nextval(''name''::regclass).';
        END IF;
        RAISE NOTICE 'column % loses its default, %', col.name, col.expression;
    END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_check_old_defaults(@extschema@.leaf_column[]) IS 'internal: reports defaults that are more than one call of a generator or sequence';

CREATE FUNCTION @extschema@.leaf_check_increment(seq regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    increment bigint := seqincrement FROM pg_sequence WHERE seqrelid = seq;
BEGIN
    IF increment > 1 AND (@extschema@.leaf_stripe()).id_increment = 1 THEN
        RAISE WARNING 'sequence % counts in steps of %, but the tag counts in steps of 1', seq, increment
            USING HINT = 'If that kept servers apart, set leaf.id_increment and leaf.id_offset before the next insert.';
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_check_increment(regclass) IS 'internal: warns that a sequence''s stripe is not kept';

CREATE FUNCTION @extschema@.leaf_check_width(cols @extschema@.leaf_column[], widest numeric, generator text) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    narrow text := @extschema@.leaf_too_narrow(
        ARRAY(SELECT c FROM @extschema@.leaf_with_references(cols) c), widest);
BEGIN
    IF narrow IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('columns are too narrow for %s IDs: %s', generator, narrow),
            HINT = format('Change their type to %s first, or use the segment generator.',
                          CASE generator WHEN 'uuid' THEN 'text' ELSE 'bigint' END);
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_check_width(@extschema@.leaf_column[], numeric, text) IS 'internal: raises the error if these columns, or those that reference them, cannot hold a generator''s widest ID';

CREATE FUNCTION @extschema@.leaf_check_layout_ahead(layout @extschema@.snowflake_layout, highest numeric) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Drawing also shows that this server can use the layout at all.
    next_id bigint := @extschema@.snowflake_next_id(layout);
    others text;
BEGIN
    IF next_id <= highest THEN
        SELECT string_agg(quote_literal(named::text), ' or ') INTO others
        FROM unnest('{default,twitter,discord,pgedge,javascript}'::@extschema@.snowflake_layout[]) named
        WHERE CASE WHEN now() < @extschema@.snowflake_expires_at(named)
                   THEN @extschema@.snowflake_min_id(now(), named) > highest END;

        RAISE invalid_parameter_value USING
            MESSAGE = format('existing IDs are ahead of snowflake layout "%s"', layout),
            DETAIL = format('They reach %s, so the layout would repeat them.', trunc(highest)),
            HINT = format('Use %s, or the segment generator.',
                          coalesce('layout ' || others, 'a layout with an earlier epoch'));
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_check_layout_ahead(@extschema@.snowflake_layout, numeric) IS 'internal: raises the error for a layout whose IDs are not yet above a number';

CREATE FUNCTION @extschema@.leaf_prepare_tag(
    cols @extschema@.leaf_column[], tag text, highest numeric, on_node boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    next_id numeric;
BEGIN
    IF on_node THEN
        PERFORM @extschema@.leaf_discard(tag);
        next_id := @extschema@.leaf_next_id(tag);
        IF next_id <= highest THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('tag "%s" is not ahead of the existing IDs', tag),
                DETAIL = format('They reach %s, and this node cannot advance the tag.', trunc(highest)),
                HINT = format('Run leaf_advance_tag(%L, %s) on the allocator, then try again.',
                              tag, @extschema@.leaf_id_after(highest));
        END IF;
    ELSE
        -- Creating a lost tag puts the columns that still name it back to work.
        IF NOT EXISTS (SELECT FROM @extschema@.leaf_alloc WHERE biz_tag = tag) THEN
            highest := greatest(highest, @extschema@.leaf_highest_stored(@extschema@.leaf_columns_on_tag(tag)));
        END IF;
        PERFORM @extschema@.leaf_catch_up(tag, highest);
        next_id := @extschema@.leaf_lowest_unused(tag);
    END IF;
    PERFORM @extschema@.leaf_check_room(cols, next_id);
END $$;
COMMENT ON FUNCTION @extschema@.leaf_prepare_tag(@extschema@.leaf_column[], text, numeric, boolean) IS 'internal: makes sure that the next ID of a tag is above a number and fits these columns';

CREATE FUNCTION @extschema@.leaf_set_default(col @extschema@.leaf_column, expression text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('ALTER TABLE ONLY %s ALTER %I %s', col.relation, col.column_name,
                   coalesce('SET DEFAULT ' || expression, 'DROP DEFAULT'));
END $$;
COMMENT ON FUNCTION @extschema@.leaf_set_default(@extschema@.leaf_column, text) IS 'internal: sets or drops the default of one column, leaving its children alone';

CREATE FUNCTION @extschema@.leaf_drop_sequence(seq regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    col record;
    dependents text;
BEGIN
    SELECT c.*, a.attidentity INTO col
    FROM @extschema@.leaf_identity_column(seq) c, @extschema@.leaf_attribute(c) a;

    IF NOT FOUND THEN
        EXECUTE format('DROP SEQUENCE %s', seq);
        RETURN;
    END IF;

    -- Not ONLY: from PostgreSQL 17, partitions share their table's identity.
    EXECUTE format('ALTER TABLE %s ALTER %I DROP IDENTITY', col.relation, col.column_name);
    IF col.attidentity = 'a' THEN
        RAISE NOTICE 'column %.% is no longer GENERATED ALWAYS', col.relation, quote_ident(col.column_name)
            USING DETAIL = 'An ID that an insert supplies is now stored as it is.';
    END IF;
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
    RAISE dependent_objects_still_exist USING
        MESSAGE = format('cannot replace sequence %s because other objects depend on it', seq),
        DETAIL = coalesce(nullif(dependents, ''), SQLERRM),
        HINT = 'Make them stop using the sequence first. Move a domain''s default to its columns.';
END $$;
COMMENT ON FUNCTION @extschema@.leaf_drop_sequence(regclass) IS 'internal: drops a sequence, or the identity to which it belongs';

CREATE FUNCTION @extschema@.leaf_generator_call(
    col @extschema@.leaf_column, generator text, tag text, layout @extschema@.snowflake_layout) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN generator = 'segment' THEN format('%s.leaf_next_id(%L::text)', '@extschema@', tag)
                WHEN generator = 'uuid' AND t.is_text THEN $e$replace(gen_random_uuid()::text, '-', '')$e$
                WHEN generator = 'uuid' THEN 'gen_random_uuid()'
                WHEN layout::text = 'default' THEN '@extschema@.snowflake_next_id()'
                ELSE format('%1$s.snowflake_next_id(%2$L::%1$s.snowflake_layout)', '@extschema@', layout) END
    FROM @extschema@.leaf_column_type(col) t
$$;
COMMENT ON FUNCTION @extschema@.leaf_generator_call(@extschema@.leaf_column, text, text, @extschema@.snowflake_layout) IS 'internal: default that makes a column draw from a generator';

CREATE FUNCTION @extschema@.leaf_create_sequence(
    cols @extschema@.leaf_column[], preferred @extschema@.leaf_column, highest numeric) RETURNS regclass
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stripe record := @extschema@.leaf_stripe();
    start numeric := @extschema@.leaf_id_after(highest);
    home record;
    grantee text;
BEGIN
    start := start + mod(stripe.id_offset - mod(start, stripe.id_increment) + stripe.id_increment,
                         stripe.id_increment);
    PERFORM @extschema@.leaf_check_room(cols, start);

    -- The sequence is dropped with the column that owns it, so choose one that lasts.
    SELECT c.*, relowner::regrole AS owner, @extschema@.leaf_free_sequence_name(c) AS seq INTO home
    FROM unnest(cols) c JOIN pg_class ON oid = c.relation
    ORDER BY relpersistence = 't', relispartition, c <> preferred LIMIT 1;

    EXECUTE format('CREATE SEQUENCE %s START %s INCREMENT %s', home.seq, start, stripe.id_increment);
    EXECUTE format('ALTER SEQUENCE %s OWNER TO %s', home.seq, home.owner);
    EXECUTE format('ALTER SEQUENCE %s OWNED BY %s.%I', home.seq, home.relation, home.column_name);
    FOR grantee IN SELECT @extschema@.leaf_inserters(cols) LOOP
        EXECUTE format('GRANT USAGE ON SEQUENCE %s TO %s', home.seq, grantee);
    END LOOP;
    RETURN home.seq;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_create_sequence(@extschema@.leaf_column[], @extschema@.leaf_column, numeric) IS 'internal: creates a sequence above a number for these columns and those who insert into them';

CREATE FUNCTION @extschema@.leaf_attach(
    tbl regclass, col name, generator text DEFAULT 'segment', tag text DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    on_node boolean := @extschema@.leaf_begin_admin(true);
    named @extschema@.leaf_column;
    cols @extschema@.leaf_column[];
    seqs regclass[];
    highest numeric;
BEGIN
    generator := lower(generator COLLATE "C");
    IF generator IS NULL OR generator NOT IN ('segment', 'snowflake', 'uuid') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = $e$generator must be 'segment', 'snowflake' or 'uuid'$e$,
            HINT = $e$To name a tag, write tag => 'name'.$e$;
    ELSIF tag IS NOT NULL AND generator <> 'segment' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'only the segment generator takes a tag',
            HINT = $e$To name a snowflake layout, write layout => 'name'.$e$;
    END IF;
    PERFORM @extschema@.leaf_check_argument(layout IS NOT NULL, 'layout must not be null'::text);
    PERFORM @extschema@.leaf_check_argument(layout::text = 'default' OR generator = 'snowflake',
        'only the snowflake generator takes a layout'::text);

    named := @extschema@.leaf_open_column(tbl, col);
    cols := @extschema@.leaf_lock_for_attach(named);
    seqs := @extschema@.leaf_sequences_of(cols);
    PERFORM @extschema@.leaf_check_types(cols, generator);
    PERFORM @extschema@.leaf_check_old_defaults(cols);

    IF generator = 'segment' THEN
        tag := coalesce(tag, (@extschema@.leaf_generator(named)).tag, @extschema@.leaf_default_tag(named));
    END IF;

    IF generator = 'uuid' THEN
        -- A text column that holds 32 nines holds any 32 digits.
        PERFORM @extschema@.leaf_check_width(cols, 1e32 - 1, generator);
    ELSE
        highest := greatest(
            @extschema@.leaf_highest_stored(cols),
            (SELECT max(@extschema@.leaf_stop_sequence(seq)) FROM unnest(seqs) seq),
            (SELECT max(@extschema@.leaf_highest_reserved(g.tag))
             FROM unnest(cols) c, @extschema@.leaf_generator(c) g
             WHERE g.tag IS DISTINCT FROM leaf_attach.tag),
            (SELECT max(@extschema@.leaf_highest_drawn(g.layout))
             FROM unnest(cols) c, @extschema@.leaf_generator(c) g
             WHERE leaf_attach.generator = 'segment'));

        IF generator = 'segment' THEN
            PERFORM @extschema@.leaf_prepare_tag(cols, tag, highest, on_node);
            PERFORM @extschema@.leaf_check_increment(seq) FROM unnest(seqs) seq WHERE NOT on_node;
        ELSE
            PERFORM @extschema@.leaf_check_width(cols, @extschema@.leaf_layout_max_id(layout)::numeric, generator),
                    @extschema@.leaf_check_layout_ahead(layout, highest);
        END IF;
    END IF;

    -- The old defaults hold on to the sequences, and an identity keeps a new default out.
    PERFORM @extschema@.leaf_set_default(c, NULL::text)
    FROM unnest(cols) c, @extschema@.leaf_attribute(c) a WHERE a.atthasdef;
    PERFORM @extschema@.leaf_drop_sequence(seq) FROM unnest(seqs) seq;
    PERFORM @extschema@.leaf_set_default(c, @extschema@.leaf_generator_call(c, generator, tag, layout))
    FROM unnest(cols) c;

    RETURN tag;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_attach(regclass, name, text, text, @extschema@.snowflake_layout) IS 'make a generator (segment, snowflake or uuid) the default of a column, in place of its sequence';

CREATE FUNCTION @extschema@.leaf_detach(tbl regclass, col name) RETURNS regclass
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    named @extschema@.leaf_column := (tbl, col);
    root @extschema@.leaf_column;
    source record;
    cols @extschema@.leaf_column[];
    highest numeric;
    seq regclass;
BEGIN
    PERFORM @extschema@.leaf_begin_admin(false);
    root := @extschema@.leaf_open_column(tbl, col);

    source := @extschema@.leaf_generator(named);
    IF source.tag IS NULL AND source.layout IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column %s does not draw segment or snowflake IDs',
                             @extschema@.leaf_column_names(ARRAY[named])),
            HINT = 'The view leaf_columns lists those that do. Change any other default with ALTER TABLE.';
    END IF;

    cols := @extschema@.leaf_lock_for_detach(named, source.tag, source.layout);
    highest := greatest(@extschema@.leaf_highest_stored(cols), @extschema@.leaf_highest_reserved(source.tag),
                        @extschema@.leaf_highest_drawn(source.layout));

    seq := @extschema@.leaf_create_sequence(cols, root, highest);
    PERFORM @extschema@.leaf_set_default(c, format('nextval(%L::regclass)', seq)) FROM unnest(cols) c;

    IF EXISTS (SELECT FROM @extschema@.leaf_alloc WHERE biz_tag = source.tag) THEN
        RAISE NOTICE 'tag "%" remains, and its next IDs are also those of sequence %', source.tag, seq
            USING HINT = 'Drop it with leaf_drop_tag, unless it serves something other than these tables.';
    END IF;
    RETURN seq;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_detach(regclass, name) IS 'move a column, and every other on its tag, to a new sequence';

/*
 * Writers are not locked out.  Every table is read before the first tag is
 * locked, so no refill waits for a scan, and IDs drawn meanwhile do not make a
 * tag seem to lag.
 */
CREATE FUNCTION @extschema@.leaf_sync(tbl regclass DEFAULT NULL) RETURNS TABLE (biz_tag text, action text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tables regclass[];
    highest numeric;
BEGIN
    PERFORM @extschema@.leaf_begin_admin(false);
    IF tbl IS NOT NULL THEN
        PERFORM @extschema@.leaf_check_table(tbl);
        tables := ARRAY(SELECT relation FROM unnest(
            @extschema@.leaf_with_children(ARRAY[(tbl, NULL)::@extschema@.leaf_column])));
    END IF;

    FOR biz_tag, highest IN
        WITH scanned AS MATERIALIZED (
            SELECT tag, @extschema@.leaf_highest_stored(array_agg(col)) AS stored,
                   @extschema@.leaf_check_argument(length(tag) BETWEEN 1 AND 128,
                       format('tag in the default of %s must be 1 to 128 characters long',
                              @extschema@.leaf_column_names(array_agg(col))))
            FROM @extschema@.leaf_generators() WHERE tag IS NOT NULL
            GROUP BY tag HAVING tbl IS NULL OR array_agg((col).relation) && tables)
        SELECT tag, stored FROM scanned ORDER BY tag COLLATE "C"
    LOOP
        action := @extschema@.leaf_catch_up(biz_tag, highest);
        IF action IS NOT NULL THEN
            RETURN NEXT;
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_sync(regclass) IS 'create the missing tags and advance the lagging ones of a table, or of all tables';
