--
-- Ticks, the order of fields, and IDs made from their fields
--
CREATE EXTENSION leaf;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

SELECT name::snowflake_layout, name::snowflake_layout = fields::snowflake_layout AS same,
       snowflake_expires_at(name::snowflake_layout), snowflake_layout_send(name::snowflake_layout)
FROM (VALUES ('sonyflake', 'epoch=1409529600000 time=39 sequence=8 worker=16 tick=10ms order=time/sequence/worker'),
             ('instagram', 'epoch=1314220021721 time=40 worker=13 sequence=10'),
             ('mastodon',  'epoch=0 time=47 worker=0 sequence=16'),
             ('tsid',      'epoch=1577836800000')) v (name, fields);

-- Published IDs, the last from pgEdge's manual with the node in the low bits
SELECT id, decoded.*, snowflake_make_id(created_at, worker_id, sequence, layout) = id AS comes_back
FROM (VALUES (314948827708654619, 'sonyflake'::snowflake_layout),
             (101767036616676231, 'mastodon'),
             (136169504773242881, 'epoch=2023-01-01Z order=time/sequence/worker')) v (id, layout),
     snowflake_decode(id, layout) decoded;

-- Defaults are not printed, and the order of the keys still means nothing.
SELECT spelling::snowflake_layout
FROM unnest(ARRAY['epoch=0 tick=1ms order=time/worker/sequence', 'sequence=12 worker=10 epoch=0',
                  'TICK = 1000MS, epoch=0', 'epoch=0 tick=1s', 'order=Time/Sequence/Worker tick=250ms epoch=0']) spelling;
SELECT 'epoch=0 tick=2ms'::snowflake_layout = 'epoch=0' AS tick,
       'epoch=0 order=time/sequence/worker'::snowflake_layout = 'epoch=0' AS "order";

CREATE FUNCTION pg_temp.refusal(layout text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    RETURN layout::snowflake_layout;
EXCEPTION WHEN invalid_parameter_value THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(E'\n', SQLERRM, nullif(hint, ''));
END $$;
SELECT fields, pg_temp.refusal('epoch=0 ' || fields)
FROM unnest('{tick=0ms, tick=1001ms, tick=2s, tick=99999999999999999999s, tick=10, tick=0.5s, tick=1s tick=1s,
              tick=1s time=43 worker=0, order=worker/time/sequence, order=, time=42}'::text[]) fields;

-- Ticks count from the epoch, and times round down to them.
\set layout 'epoch=2024-01-01T00:00:00.3Z time=4 worker=2 sequence=2 tick=1s'
SELECT at, snowflake_min_id(at, :'layout'), id, snowflake_timestamp(id, :'layout')
FROM unnest('{2024-01-01 00:00:00.3, 2024-01-01 00:00:01.299999, 2024-01-01 00:00:01.3,
              2024-01-01 00:00:16.299999}'::timestamptz[]) at,
     snowflake_make_id(at, 3, 3, :'layout') id;
SELECT snowflake_make_id('2016-11-01 00:00:00.001', 1, 1), snowflake_make_id(now(), NULL, 0) IS NULL AS strict;

-- Fields that do not fit
SELECT snowflake_make_id('2024-01-01 00:00:00.299999', 0, 0, :'layout');
SELECT snowflake_make_id('2024-01-01 00:00:16.3', 0, 0, :'layout');
SELECT snowflake_make_id(now(), 1024, 0);
SELECT snowflake_make_id(now(), 0, 256, 'sonyflake');
\set VERBOSITY sqlstate
SELECT snowflake_make_id(now(), -1, 0);
SELECT snowflake_make_id(now(), 0, -1);
SELECT snowflake_make_id('infinity', 0, 0);
SELECT snowflake_make_id('-infinity', 0, 0);

-- A drawn ID has the worker ID, and the tick in which it was drawn.
SET leaf.worker_id = 3;
SELECT layout::text, bool_and(worker_id = 3 AND id >= snowflake_min_id(before, layout) AND created_at <= after) AS ok,
       count(DISTINCT id)
FROM (SELECT layout, clock_timestamp() AS before, snowflake_next_id(layout) AS id, clock_timestamp() AS after
      FROM unnest('{sonyflake, instagram, tsid, epoch=1900-01-01T00:00:00.003Z tick=7ms}'::snowflake_layout[]) layout,
           generate_series(1, 1000)) drawn,
     snowflake_decode(id, layout)
GROUP BY 1 ORDER BY 1;
SELECT snowflake_next_id('mastodon');
SELECT snowflake_next_id('epoch=2024-01-01Z time=20 tick=10ms');
SELECT snowflake_next_id('epoch=9000-01-01Z tick=10ms');
RESET leaf.worker_id;
SELECT snowflake_timestamp(snowflake_next_id('mastodon'), 'mastodon') BETWEEN now() - interval '1 ms' AND clock_timestamp();

DROP EXTENSION leaf;
