--
-- The snowflake_layout type
--
CREATE EXTENSION leaf;

-- Each name stands for its fields, and is printed in their place.
SELECT name, name::snowflake_layout AS printed,
       name::snowflake_layout = fields::snowflake_layout AS equal
FROM (VALUES ('default',      'epoch=1477958400000 time=41 worker=10 sequence=12'),
             ('twitter',      'epoch=1288834974657 time=41 worker=10 sequence=12'),
             ('leaf',         'epoch=1288834974657 time=41 worker=10 sequence=12'),
             ('discord',      'epoch=1420070400000 time=41 worker=10 sequence=12'),
             ('pgedge',       'epoch=1672531200000 time=41 worker=10 sequence=12'),
             (' JavaScript ', 'epoch=1735689600000 time=41 worker=4 sequence=8')) v (name, fields);
SELECT 'epoch=2016-11-01T00:00:00Z'::snowflake_layout AS named,
       'epoch=2016-11-01T00:00:00Z worker=9'::snowflake_layout AS not_quite;

-- Many spellings, one layout
SELECT spelling::snowflake_layout AS layout, count(*)
FROM unnest(ARRAY[
    'epoch=2024-01-01T00:00:00.000Z time=41 worker=10 sequence=12',
    'EPOCH=2024-01-01t00:00:00z Time=41 WORKER=10 Sequence=12',
    E'  epoch = 2024-01-01 00:00:00 UTC\n\ttime =41  worker= 10 ',
    'sequence=12, worker=10,time=41 , epoch=2024-01-01T00:00Z',
    'time_bits=41 worker_bits=10 sequence_bits=12 epoch=2024-01-01Z',
    'epoch=2024-01-01 UTC time=41',
    'epoch=2024-01-01 00:00:00.000000+00',
    'epoch=2024-01-01 08:00:00+08',
    'epoch=2024-01-01 08:00 +8',
    'epoch=2024-01-01T05:30:00+05:30',
    'epoch=2023-12-31T20:30:00-0330',
    'epoch=2024-01-01 05:53:28+05:53:28',
    'epoch=2024-01-01Z; time=41; tick=1 ms;',
    'epoch=2024-01-01 00:00 GMT',
    'epoch="2024-01-01 08:00+08" order=''time/worker/sequence''',
    'epoch=1704067200000L',
    'epoch=1_704_067_200_000L',
    'epoch=1704067200000 ms',
    'epoch=1704067200000']) spelling
GROUP BY 1;

-- The extremes
SELECT unnest(ARRAY[
    'epoch=0001-01-01T00:00:00Z time=1 worker=31 sequence=31',
    'epoch=9999-12-31T23:59:59.999Z time=52 worker=0 sequence=0',
    'epoch=1969-12-31T23:59:59.9Z',
    'epoch=2000-02-29T12:00Z',
    'epoch=202401010000ms',
    'epoch=946684800000',
    'epoch=0']::snowflake_layout[]) AS layout;

-- Nonsense is refused with a message that names the field.
CREATE FUNCTION pg_temp.refusal(input text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN 'accepted as ' || input::snowflake_layout;
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN SQLERRM;
END $$;

\pset format unaligned
\pset fieldsep ' => '
SELECT input, pg_temp.refusal(input)
FROM unnest(ARRAY[
    '',
    'default worker=5',
    'time=41 worker=10 sequence=12',
    'epoch=',
    'epoch=now',
    'epoch=01/02/2024 UTC',
    'epoch=2024-01-01',
    'epoch=2024-01-01T00:00:00 time=41',
    'epoch=2024-01-01 00:00 Asia/Shanghai',
    'epoch=2024-01-01 00:00 UTC+8',
    'epoch=2024-01-01 00:00+16',
    'epoch=2024-01-01 00:00+05:60',
    'epoch=2024-01-01T00Z',
    'epoch=2024-01-01T00:00:00.0001Z',
    'epoch=2023-02-29T00:00Z',
    'epoch=2024-13-01T00:00Z',
    'epoch=2024-01-01T24:00Z',
    'epoch=2016-12-31T23:59:60Z',
    'epoch=0000-01-01T00:00Z',
    'epoch=0001-01-01T00:00+01',
    'epoch=1704067200',
    'epoch=202401010000',
    'epoch=20240101000000',
    'epoch=1,704,067,200,000',
    'epoch=2024-01-01Z|time=41',
    'epoch="2024-01-01Z',
    'epoch="2024-01-01Z time=41"',
    'epoch=1704067200000000',
    'epoch=18446745777776751616',
    'epoch=0 epoch=0',
    'epoch=0 worker=5 worker_bits=5',
    'epoch=0 datacenter=5',
    'epoch=0 time 41',
    'epoch=0 time=',
    'epoch=0 time=41.5',
    'epoch=0 worker=-1',
    'epoch=0 time=0',
    'epoch=0 time=42',
    'epoch=0 time=53 worker=0 sequence=0',
    'epoch=0 time=10 worker=32',
    'epoch=0 time=10 sequence=32',
    'epoch=0 sequence=268']) input;
\pset format aligned

-- Hints show the way.
SELECT 'flickr'::snowflake_layout;
SELECT 'worker=5'::snowflake_layout;
SELECT 'epoch=2024-01-01 00:00'::snowflake_layout;
SELECT 'epoch=202401010000'::snowflake_layout;

-- From parts
SELECT make_snowflake_layout('2015-01-01 00:00+00') AS named,
       make_snowflake_layout('1960-01-01 08:00:00.001+08', 43, sequence_bits => 10) AS custom,
       make_snowflake_layout(NULL) IS NULL AS strict;
SELECT make_snowflake_layout('2024-01-01 00:00:00.0005+00');
\echo :SQLSTATE
SELECT make_snowflake_layout('infinity');
SELECT make_snowflake_layout('-infinity');
SELECT make_snowflake_layout('2024-01-01 00:00+00', 42);
SELECT make_snowflake_layout('2024-01-01 00:00+00', worker_bits => -1);
SELECT make_snowflake_layout('2024-01-01 00:00+00', sequence_bits => 268);

-- Equality takes in every field.
CREATE TABLE layouts (layout snowflake_layout);
INSERT INTO layouts VALUES
    ('default'), ('twitter'), ('epoch=1477958400001'), ('epoch=1477958400000 time=40'),
    ('epoch=1477958400000 worker=9'), ('epoch=1477958400000 sequence=11'),
    ('epoch=1900-01-01Z');
SELECT layout, layout = 'default' AS eq, layout <> 'default' AS ne FROM layouts;

CREATE INDEX ON layouts USING hash (layout);
SET enable_seqscan = off;
SET enable_bitmapscan = off;
EXPLAIN (COSTS OFF) SELECT * FROM layouts WHERE layout = 'leaf';
SELECT * FROM layouts WHERE layout = make_snowflake_layout('2010-11-04 01:42:54.657+00');
RESET enable_seqscan;
RESET enable_bitmapscan;

-- No setting changes how a layout is read or printed, even in a default.
SET TimeZone = 'Asia/Kathmandu';
SET DateStyle = 'SQL, DMY';
CREATE TABLE kept (layout snowflake_layout DEFAULT 'epoch=2024-03-02 01:00+01');
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'kept'::regclass;
SET TimeZone = 'America/St_Johns';
SET DateStyle = 'German, YMD';
INSERT INTO kept VALUES (DEFAULT), ('epoch=2024-03-02 01:00+01') RETURNING layout;
TRUNCATE kept;
RESET TimeZone;
RESET DateStyle;

-- Binary output and input.  \copy expands no variables, so it is put in one.
SELECT snowflake_layout_send('javascript');

\getenv builddir PG_ABS_BUILDDIR
\set file :builddir '/results/snowflake_layout.data'
\set load '\\copy kept FROM ' :'file' ' (FORMAT binary)'

COPY layouts TO STDOUT (FORMAT binary) \g :file
:load
SELECT count(*) AS copied, count(layouts.layout) AS unchanged
FROM kept LEFT JOIN layouts USING (layout);

-- Binary input is checked too: 64 bits, an absurd epoch, a byte missing.
COPY (SELECT int8send(0) || '\x2a0a0c') TO STDOUT (FORMAT binary) \g :file
:load
COPY (SELECT int8send(9223372036854775807) || '\x290a0c') TO STDOUT (FORMAT binary) \g :file
:load
COPY (SELECT int8send(0) || '\x290a') TO STDOUT (FORMAT binary) \g :file
:load

DROP TABLE layouts, kept;
DROP EXTENSION leaf;
