--
-- Version 7 UUIDs
--
CREATE EXTENSION leaf;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- RFC 9562's examples of versions 7, 4 and 6; another variant; both extremes
SELECT id, leaf_uuid_timestamp(id)
FROM unnest('{017F22E2-79B0-7CC3-98C4-DC0C0C07398F, 919108f7-52d1-4320-9bac-f847db4148a8,
              1EC9414C-232A-6B00-B3C8-9F6BDECED846, 017F22E2-79B0-7CC3-D8C4-DC0C0C07398F,
              00000000-0000-7000-8000-000000000000, ffffffff-ffff-7fff-bfff-ffffffffffff}'::uuid[]) id;

-- Draws rise, have the clock's time, and do not share their random bits.
CREATE TABLE drawn AS
SELECT n, clock_timestamp() AS before, leaf_uuidv7() AS id, clock_timestamp() AS after
FROM generate_series(1, 20000) n;
SELECT bool_and(id > previous) AS rising,
       bool_and(leaf_uuid_timestamp(id) BETWEEN date_trunc('ms', before) AND after) AS on_time,
       bool_and(id >= leaf_uuid_min(before) AND id < leaf_uuid_min(after + '1 ms')) AS in_range,
       count(DISTINCT right(id::text, 12)) >= 19999 AS random
FROM (SELECT *, lag(id) OVER (ORDER BY n) AS previous FROM drawn) pairs;

-- Each of the last 54 bits is set about half the time.
SELECT count(*) AS fair_bits
FROM generate_series(0, 53) b
WHERE (SELECT sum(get_byte(uuid_send(id), 15 - b / 8) >> b % 8 & 1) FROM drawn WHERE n <= 2000) BETWEEN 800 AND 1200;

-- A given time is kept to the millisecond, and orders UUIDs to the microsecond.
SELECT at, left(leaf_uuidv7(at)::text, 18), leaf_uuid_timestamp(leaf_uuidv7(at)), leaf_uuid_min(at)
FROM unnest('{1970-01-01, 1999-12-31 23:59:59.999999, 2022-02-22 19:22:22, 2022-02-22 19:22:22.000001,
              10889-08-02 05:31:50.655999, NULL}'::timestamptz[]) at;
SELECT count(DISTINCT leaf_uuidv7('2022-02-22')) FROM generate_series(1, 10000);

-- It does not move later draws.
SELECT leaf_uuidv7('3000-01-01') > leaf_uuidv7(), leaf_uuid_timestamp(leaf_uuidv7()) <= clock_timestamp();

-- Times that a UUID cannot hold
SELECT leaf_uuid_min('1969-12-31'), leaf_uuid_min('-infinity');
SELECT leaf_uuidv7('1969-12-31 23:59:59.999999');
\set VERBOSITY sqlstate
SELECT leaf_uuidv7('10889-08-02 05:31:50.656');
SELECT leaf_uuidv7('infinity');
SELECT leaf_uuidv7('-infinity');
SELECT leaf_uuid_min('infinity');

BEGIN READ ONLY;
SELECT leaf_uuidv7() IS NOT NULL AS works_read_only;
COMMIT;

-- A row that waits for its batch in COPY has not reached the table when the next is read.
CREATE FUNCTION nothing_written() RETURNS boolean STABLE LANGUAGE plpgsql
    AS $$ BEGIN RETURN pg_relation_size('loaded') = 0; END $$;
CREATE TABLE loaded (id uuid PRIMARY KEY DEFAULT leaf_uuidv7(), batched boolean DEFAULT nothing_written(), item text);
COPY loaded (item) FROM stdin;
a
b
c
\.
ALTER TABLE loaded ADD other uuid UNIQUE DEFAULT leaf_uuidv7();
SELECT item, batched, leaf_uuid_timestamp(id) <= leaf_uuid_timestamp(other) AS valid FROM loaded ORDER BY id;

DROP TABLE drawn, loaded;
DROP FUNCTION nothing_written;
DROP EXTENSION leaf;
