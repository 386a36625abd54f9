/*
 * Tag administration
 *
 * These run with the caller's rights: to administer tags is to hold INSERT,
 * UPDATE and DELETE on leaf_alloc.
 */

--! 1.0.0
CREATE FUNCTION @extschema@.leaf_begin_admin(node_ok boolean) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_begin_admin(boolean) IS 'internal: checks that the caller may administer tags here; true if they live on an allocator';

CREATE FUNCTION @extschema@.leaf_begin_edit(deleting boolean) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_begin_edit(boolean) IS 'internal: checks that the caller may write to leaf_alloc, and that a superuser can do so safely';

CREATE FUNCTION @extschema@.leaf_no_such_tag(tag text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_no_such_tag(text) IS 'internal: raises the error for a tag that does not exist';

CREATE FUNCTION @extschema@.leaf_discard(tag text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_discard(text) IS 'internal: drops the IDs that this server has buffered for a tag';

CREATE FUNCTION @extschema@.leaf_lowest_buffered(tag text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_lowest_buffered(text) IS 'internal: lowest reserved ID that this server may still hand out, or null';

CREATE FUNCTION @extschema@.leaf_stripe(OUT id_increment integer, OUT id_offset integer)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_stripe() IS 'internal: every ID drawn here leaves id_offset when divided by id_increment';

CREATE FUNCTION @extschema@.leaf_check_argument(ok boolean, complaint text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF ok IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = complaint;
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_check_argument(boolean, text) IS 'internal: raises the error for an invalid argument';

CREATE FUNCTION @extschema@.leaf_create_tag(
    tag text, start bigint DEFAULT 1, step integer DEFAULT 1000,
    description text DEFAULT NULL, if_not_exists boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM @extschema@.leaf_begin_edit(false);
    PERFORM @extschema@.leaf_check_argument(length(tag) BETWEEN 1 AND 128,
        'tag must be 1 to 128 characters long'::text);
    PERFORM @extschema@.leaf_check_argument(start IS NOT NULL, 'start must not be null'::text);
    PERFORM @extschema@.leaf_check_argument(step IS NOT NULL, 'step must not be null'::text);
    PERFORM @extschema@.leaf_check_argument(start >= 0, 'start must be zero or more'::text);
    PERFORM @extschema@.leaf_check_argument(step > 0, 'step must be greater than zero'::text);
    PERFORM @extschema@.leaf_check_argument(description IS NULL OR length(description) <= 256,
        'description must be at most 256 characters long'::text);

    -- Looking first spares a wait for whoever is changing an existing row.
    INSERT INTO @extschema@.leaf_alloc (biz_tag, max_id, step, description)
    SELECT tag, start, step, description
    WHERE NOT EXISTS (SELECT FROM @extschema@.leaf_alloc WHERE biz_tag = tag)
    ON CONFLICT DO NOTHING;

    IF FOUND THEN
        RETURN;
    ELSIF if_not_exists THEN
        RAISE NOTICE 'tag "%" already exists, skipping', tag USING ERRCODE = 'duplicate_object';
    ELSE
        RAISE duplicate_object USING MESSAGE = format('tag "%s" already exists', tag);
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_create_tag(text, bigint, integer, text, boolean) IS 'create a tag whose first ID is start';

CREATE FUNCTION @extschema@.leaf_drop_tag(tag text, if_exists boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM @extschema@.leaf_begin_edit(true);
    PERFORM @extschema@.leaf_check_argument(tag IS NOT NULL, 'tag must not be null'::text);

    DELETE FROM @extschema@.leaf_alloc WHERE biz_tag = tag;

    IF FOUND THEN
        RETURN;
    ELSIF if_exists THEN
        RAISE NOTICE 'tag "%" does not exist, skipping', tag;
    ELSE
        PERFORM @extschema@.leaf_no_such_tag(tag);
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_drop_tag(text, boolean) IS 'remove a tag';

CREATE FUNCTION @extschema@.leaf_advance_tag(tag text, at_least bigint) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM @extschema@.leaf_begin_edit(false);
    PERFORM @extschema@.leaf_check_argument(tag IS NOT NULL, 'tag must not be null'::text);
    PERFORM @extschema@.leaf_check_argument(at_least IS NOT NULL, 'at_least must not be null'::text);
    PERFORM @extschema@.leaf_check_argument(at_least >= 0, 'at_least must be zero or more'::text);

    -- Assigning to max_id discards the buffers even if its value stays.
    UPDATE @extschema@.leaf_alloc SET max_id = greatest(max_id, at_least) WHERE biz_tag = tag;

    IF NOT FOUND THEN
        PERFORM @extschema@.leaf_no_such_tag(tag);
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_advance_tag(text, bigint) IS 'make every later ID of a tag at least this large';

CREATE FUNCTION @extschema@.leaf_restart_tag(tag text, start bigint) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_restart_tag(text, bigint) IS 'make start the next ID of a tag, even if that repeats IDs';
