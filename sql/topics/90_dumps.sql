/*
 * Dumps
 *
 * pg_dump locks an extension's table only when it comes to copy it.  If the
 * table has been rewritten since the dump took its snapshot, that sees old rows
 * or none.  So every table that is dumped whole gets a filter, which passes all
 * rows, but fails if the snapshot knows one of our tables by another file.
 *
 * The filter names no column, so that it runs even if there is no row.  It
 * cannot call a function of ours, whose schema may be renamed: a cast raises
 * the error.
 */
DO $$
DECLARE
    relation oid;
BEGIN
    FOR relation IN
        SELECT c.oid FROM pg_extension, unnest(extconfig, extcondition) AS dumped (relid, condition), pg_class c
        WHERE extname = 'leaf' AND c.oid = relid AND relkind = 'r' AND condition = ''
    LOOP
        PERFORM pg_extension_config_dump(relation, $filter$WHERE (
            SELECT coalesce(min(relname || ' was rewritten after this dump began; dump again'), 'true')::boolean
            FROM pg_catalog.pg_extension, pg_catalog.pg_class c
            WHERE extname = 'leaf' AND c.oid = ANY (extconfig) AND relkind = 'r'
              AND relfilenode IS DISTINCT FROM pg_catalog.pg_relation_filenode(c.oid))$filter$);
    END LOOP;
END $$;
