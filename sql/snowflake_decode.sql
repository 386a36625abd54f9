--
-- Converting between snowflake IDs and times
--
CREATE EXTENSION leaf;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- IDs of other generators: one of Discord's, the rest composed by the shifts
-- and epochs in their sources.  ShardingSphere's epoch is midnight in the time
-- zone of its JVM, so outside UTC it takes a layout of its own.
SELECT source, decoded.*, snowflake_timestamp(id, layout) = created_at AS same_timestamp
FROM (VALUES ('Discord', 937847820382261308, 'discord'::snowflake_layout),
             ('Leaf', 1169786042799259000, 'leaf'),
             ('ShardingSphere', 948369044791128065, 'default'),
             ('ShardingSphere at +08', 948489840746328065, 'epoch=2016-11-01 00:00+08'),
             ('pgEdge', 136169504773263363, 'pgedge')) v (source, id, layout),
     snowflake_decode(id, layout) decoded;

-- pgEdge 1.0 and 1.1 put the node below the counter.  The time is still
-- right; this ID, from pgEdge's manual, is of node 1.
SELECT snowflake_timestamp(136169504773242881, 'pgedge');

-- The layout is optional.
SELECT snowflake_decode(4194305), snowflake_timestamp(4194305),
       snowflake_min_id('2016-11-01 00:00:00.001+00'), snowflake_expires_at();

-- The first and last ID of a layout; its end is a millisecond after the last.
SELECT snowflake_decode(0, layout) AS first, snowflake_decode(last_id, layout) AS last,
       snowflake_expires_at(layout)
FROM (VALUES ('default'::snowflake_layout, 9223372036854775807),
             ('javascript', 9007199254740991),
             ('epoch=0001-01-01Z time=1 worker=31 sequence=31', 9223372036854775807),
             ('epoch=9999-12-31T23:59:59.999Z time=52 worker=0 sequence=0', 4503599627370495)
     ) v (layout, last_id);

-- IDs that a layout cannot hold
SELECT snowflake_decode(-1);
\echo :SQLSTATE
SELECT snowflake_decode(9007199254740992, 'javascript');
SELECT snowflake_timestamp(-9223372036854775808);
SELECT snowflake_timestamp(1024, 'epoch=0 time=10 worker=0 sequence=0');

-- The lowest ID of a time is that of the millisecond around it.
SELECT at, snowflake_min_id(at)
FROM unnest('{-infinity, 4000-01-01 BC, 2016-10-31 23:59:59.999999, 2016-11-01 00:00:00.000999,
              2016-11-01 00:00:00.001, 2086-07-08 15:47:35.551999}'::timestamptz[]) at;
SELECT snowflake_min_id('1960-01-01 00:00:00.0019', 'epoch=1960-01-01Z worker=0 sequence=0');
SELECT snowflake_min_id(snowflake_expires_at());
\echo :SQLSTATE
SELECT snowflake_min_id('infinity', 'epoch=9999-12-31Z time=52 worker=0 sequence=0');

-- It divides the IDs of that millisecond from all earlier ones.
SELECT layout, bool_and(snowflake_decode(id, layout) = (at, 0, 0) AND
                        snowflake_timestamp(id - 1, layout) = at - interval '1 ms') AS divides
FROM unnest('{default, twitter, discord, pgedge, javascript}'::snowflake_layout[]) layout,
     generate_series(timestamptz '2025-06-01', '2079-01-01', '100 days 0.007 s') at,
     snowflake_min_id(at, layout) id
GROUP BY layout ORDER BY layout::text;

-- The server's calendar agrees with the one in the text form.
SELECT count(*) AS epochs,
       count(*) FILTER (WHERE snowflake_timestamp(0, ('epoch=' || at)::snowflake_layout) <> at) AS wrong
FROM generate_series(timestamptz '0001-01-01', '9999-12-31', '1000 days 1:01:01.001') at;

-- Decoders are immutable, strict and parallel safe.
SELECT proname, provolatile, proisstrict, proparallel FROM pg_proc
WHERE proname IN ('snowflake_decode', 'snowflake_timestamp', 'snowflake_min_id',
                  'snowflake_expires_at', 'make_snowflake_layout')
ORDER BY proname;

-- So they serve in partition bounds, generated columns and indexes.
CREATE TABLE events (
    id         bigint PRIMARY KEY,
    created_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id, 'discord')) STORED,
    worker_id  integer GENERATED ALWAYS AS ((snowflake_decode(id, 'discord')).worker_id) STORED
) PARTITION BY RANGE (id);
CREATE TABLE events_january PARTITION OF events FOR VALUES
    FROM (snowflake_min_id('2022-01-01', 'discord')) TO (snowflake_min_id('2022-02-01', 'discord'));
CREATE TABLE events_february PARTITION OF events FOR VALUES
    FROM (snowflake_min_id('2022-02-01', 'discord')) TO (snowflake_min_id('2022-03-01', 'discord'));
CREATE INDEX events_time ON events_january (snowflake_timestamp(id, 'discord'));

-- The rows do not depend on the settings of whoever inserts them.
SET TimeZone = 'Pacific/Chatham';
SET DateStyle = 'SQL, DMY';
INSERT INTO events VALUES (937847820382261308),
    (snowflake_min_id('2022-02-01 00:00+00', 'discord') - 1),
    (snowflake_min_id('2022-02-01 00:00+00', 'discord'));
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SELECT tableoid::regclass, * FROM events ORDER BY id;

SET enable_seqscan = off;
SET enable_bitmapscan = off;
EXPLAIN (COSTS OFF)
SELECT * FROM events WHERE id >= snowflake_min_id('2022-02-01', 'discord');
EXPLAIN (COSTS OFF)
SELECT * FROM events_january WHERE snowflake_timestamp(id, 'discord') < '2022-01-31 23:30';
SELECT * FROM events_january WHERE snowflake_timestamp(id, 'discord') < '2022-01-31 23:30';

DROP TABLE events;
DROP EXTENSION leaf;
