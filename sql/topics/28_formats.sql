/*
 * UUIDs, and IDs as text
 */

--! 1.1.0
CREATE FUNCTION @extschema@.leaf_uuidv7() RETURNS uuid
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_uuidv7() IS 'next version 7 UUID, above all that this server has made since it started';

CREATE FUNCTION @extschema@.leaf_uuidv7(at timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'leaf_uuidv7_at' LANGUAGE C VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_uuidv7(timestamptz) IS 'new version 7 UUID with the given time';

CREATE FUNCTION @extschema@.leaf_uuid_timestamp(id uuid) RETURNS timestamptz
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_uuid_timestamp(uuid) IS 'time in a version 7 UUID; null for another version';

CREATE FUNCTION @extschema@.leaf_uuid_min(at timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_uuid_min(timestamptz) IS 'lowest version 7 UUID of a millisecond, for ranges and partition bounds';

CREATE FUNCTION @extschema@.leaf_scramble(id bigint, key text, highest bigint DEFAULT 9223372036854775807) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_scramble(bigint, text, bigint) IS 'keyed permutation of the numbers from 0 to highest';

CREATE FUNCTION @extschema@.leaf_unscramble(id bigint, key text, highest bigint DEFAULT 9223372036854775807) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_unscramble(bigint, text, bigint) IS 'inverse of leaf_scramble';

CREATE FUNCTION @extschema@.leaf_to_base32(id bigint) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_to_base32(bigint) IS 'an ID as 13 characters of Crockford''s base 32';

CREATE FUNCTION @extschema@.leaf_from_base32(code text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_from_base32(text) IS 'the ID that a code in Crockford''s base 32 stands for';

--! 1.2.0
CREATE FUNCTION @extschema@.leaf_encode_id(id bigint, key text, prefix text DEFAULT '') RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_encode_id(bigint, text, text) IS 'public ID: a prefix, and the scrambled ID in base 32';

CREATE FUNCTION @extschema@.leaf_decode_id(code text, key text, prefix text DEFAULT '', or_null boolean DEFAULT false) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_decode_id(text, text, text, boolean) IS 'inverse of leaf_encode_id';

CREATE FUNCTION @extschema@.leaf_to_ulid(id uuid) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_to_ulid(uuid) IS 'a UUID as a ULID';

CREATE FUNCTION @extschema@.leaf_from_ulid(code text, or_null boolean DEFAULT false) RETURNS uuid
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_from_ulid(text, boolean) IS 'the UUID that a ULID stands for';

CREATE FUNCTION @extschema@.leaf_to_typeid(id uuid, prefix text) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_to_typeid(uuid, text) IS 'a UUID as a TypeID';

CREATE FUNCTION @extschema@.leaf_from_typeid(code text, prefix text DEFAULT NULL, or_null boolean DEFAULT false) RETURNS uuid
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_from_typeid(text, text, boolean) IS 'the UUID that a TypeID stands for; a null prefix accepts any';
