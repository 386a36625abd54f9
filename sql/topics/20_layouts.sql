/*
 * Snowflake layouts
 */

--! 1.1.0
CREATE TYPE @extschema@.snowflake_layout;

CREATE FUNCTION @extschema@.snowflake_layout_in(cstring) RETURNS @extschema@.snowflake_layout
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_in(cstring) IS 'text input of snowflake_layout';

CREATE FUNCTION @extschema@.snowflake_layout_out(@extschema@.snowflake_layout) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_out(@extschema@.snowflake_layout) IS 'text output of snowflake_layout';

CREATE FUNCTION @extschema@.snowflake_layout_recv(internal) RETURNS @extschema@.snowflake_layout
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_recv(internal) IS 'binary input of snowflake_layout';

CREATE FUNCTION @extschema@.snowflake_layout_send(@extschema@.snowflake_layout) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_send(@extschema@.snowflake_layout) IS 'binary output of snowflake_layout';

CREATE TYPE @extschema@.snowflake_layout (
    INPUT = @extschema@.snowflake_layout_in, OUTPUT = @extschema@.snowflake_layout_out,
    RECEIVE = @extschema@.snowflake_layout_recv, SEND = @extschema@.snowflake_layout_send,
    INTERNALLENGTH = 16, ALIGNMENT = double);
COMMENT ON TYPE @extschema@.snowflake_layout IS 'epoch and field widths of a snowflake ID';

CREATE FUNCTION @extschema@.snowflake_layout_eq(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_eq(@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'implementation of = operator';

CREATE FUNCTION @extschema@.snowflake_layout_ne(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_ne(@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'implementation of <> operator';

CREATE FUNCTION @extschema@.snowflake_layout_hash(@extschema@.snowflake_layout) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_hash(@extschema@.snowflake_layout) IS 'hash of a snowflake_layout';

CREATE OPERATOR @extschema@.= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = @extschema@.snowflake_layout_eq, COMMUTATOR = OPERATOR(@extschema@.=),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES);
COMMENT ON OPERATOR @extschema@.= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'same epoch and widths';

CREATE OPERATOR @extschema@.<> (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = @extschema@.snowflake_layout_ne, COMMUTATOR = OPERATOR(@extschema@.<>),
    NEGATOR = OPERATOR(@extschema@.=), RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR @extschema@.<> (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'different epoch or widths';

CREATE OPERATOR CLASS @extschema@.snowflake_layout_ops
    DEFAULT FOR TYPE @extschema@.snowflake_layout USING hash AS
    OPERATOR 1 @extschema@.=,
    FUNCTION 1 @extschema@.snowflake_layout_hash(@extschema@.snowflake_layout);
COMMENT ON OPERATOR CLASS @extschema@.snowflake_layout_ops USING hash IS 'lets layouts be grouped and joined';
COMMENT ON OPERATOR FAMILY @extschema@.snowflake_layout_ops USING hash IS 'lets layouts be grouped and joined';

CREATE FUNCTION @extschema@.make_snowflake_layout(
    epoch timestamptz, time_bits integer DEFAULT 41, worker_bits integer DEFAULT 10,
    sequence_bits integer DEFAULT 12) RETURNS @extschema@.snowflake_layout
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.make_snowflake_layout(timestamptz, integer, integer, integer) IS 'layout with the given epoch and widths';

CREATE FUNCTION @extschema@.snowflake_decode(
    id bigint, layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT created_at timestamptz, OUT worker_id integer, OUT sequence integer)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) IS 'fields of a snowflake ID';

CREATE FUNCTION @extschema@.snowflake_timestamp(
    id bigint, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS timestamptz
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout) IS 'time at which a snowflake ID was drawn';

CREATE FUNCTION @extschema@.snowflake_min_id(
    at timestamptz, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_min_id(timestamptz, @extschema@.snowflake_layout) IS 'lowest snowflake ID of a millisecond, for ranges and partition bounds';

CREATE FUNCTION @extschema@.snowflake_expires_at(
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS timestamptz
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_expires_at(@extschema@.snowflake_layout) IS 'first instant that a layout cannot hold';

CREATE FUNCTION @extschema@.snowflake_make_id(
    at timestamptz, worker_id integer, sequence integer,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_make_id(timestamptz, integer, integer, @extschema@.snowflake_layout) IS 'snowflake ID with the given fields';
