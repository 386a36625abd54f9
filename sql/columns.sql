--
-- The view leaf_columns: which defaults it recognizes, and how full they are
--
CREATE EXTENSION leaf;
CREATE SCHEMA private;

CREATE DOMAIN private."Odd key" AS bigint DEFAULT leaf_next_id('domain');
CREATE FUNCTION private.leaf_next_id(text) RETURNS bigint RETURN 1;
CREATE FUNCTION public.leaf_next_id(name) RETURNS bigint RETURN 1;
CREATE TABLE private.spellings (
    plain bigint DEFAULT leaf_next_id('x'),
    result_cast integer DEFAULT leaf_next_id('x')::numeric(12, 0)::private."Odd key"::int,
    argument_cast text DEFAULT leaf_next_id('x'::varchar(128)),
    named bigint DEFAULT leaf_next_id(tag => 'x'),
    quoted bigint DEFAULT leaf_next_id($$a'b\c'::text)::"d$$),
    by_domain private."Odd key",
    flake bigint DEFAULT snowflake_next_id(),
    flake_named text DEFAULT snowflake_next_id(layout => 'discord')::text,
    flake_made bigint DEFAULT snowflake_next_id(make_snowflake_layout('2020-01-01Z', 42, sequence_bits => 11)),
    flake_reordered bigint DEFAULT snowflake_next_id(make_snowflake_layout(worker_bits => 9, epoch => '2024-01-01Z')),
    collated bigint DEFAULT leaf_next_id('t' COLLATE "C"),
    cut_short bigint DEFAULT leaf_next_id('xyz'::varchar(2)),
    key bigint DEFAULT leaf_next_key('x'),
    token uuid DEFAULT gen_random_uuid(),
    token_timed uuid DEFAULT leaf_uuidv7(),
    not_overridden_domain private."Odd key" DEFAULT 0,
    not_sum bigint DEFAULT leaf_next_id('x') + leaf_next_id('y'),
    not_constant bigint DEFAULT leaf_next_id('x' || current_user),
    not_null_tag bigint DEFAULT leaf_next_id(NULL),
    not_ours bigint DEFAULT private.leaf_next_id('x'),
    not_overload bigint DEFAULT leaf_next_id('x'::name),
    not_string text DEFAULT $$public.leaf_next_id('x'::text)$$,
    not_flake_sum bigint DEFAULT snowflake_next_id('twitter') - snowflake_next_id('twitter'),
    not_layout bigint DEFAULT snowflake_next_id(make_snowflake_layout('2020-01-01Z', 99)),
    not_generated bigint GENERATED ALWAYS AS (plain + 1) STORED,
    not_dropped bigint DEFAULT leaf_next_id('x'));
ALTER TABLE private.spellings DROP not_dropped;
SELECT column_name, generator, biz_tag, percent_used IS NOT NULL AS measured
FROM leaf_columns ORDER BY column_name;

-- The reader's settings make no difference.
CREATE TABLE expected AS SELECT column_name, generator, biz_tag, round(percent_used) FROM leaf_columns;
SELECT :SERVER_VERSION_NUM < 190000 AS has_old_strings \gset
\if :has_old_strings
SET standard_conforming_strings = off;
\endif
SET quote_all_identifiers = on;
SET DateStyle = 'SQL, DMY';
SET TimeZone = 'Asia/Shanghai';
SET search_path = private;
TABLE public.expected EXCEPT SELECT column_name, generator, biz_tag, round(percent_used) FROM public.leaf_columns;
RESET ALL;
DROP TABLE private.spellings;

-- max_id against the narrowest type, here or at the end of a chain of keys
SELECT leaf_create_tag('x', 16384), leaf_create_tag('half', 4611686018427387904);
CREATE DOMAIN private.tiny AS smallint;
CREATE TABLE private.widths (
    small smallint DEFAULT leaf_next_id('x'),
    regular integer DEFAULT leaf_next_id('x'),
    big bigint DEFAULT leaf_next_id('half'),
    unlimited text DEFAULT leaf_next_id('half'),
    decimal numeric(7, 2) DEFAULT leaf_next_id('x'),
    outgrown varchar(4) DEFAULT leaf_next_id('x'),
    no_tag bigint DEFAULT leaf_next_id('missing'),
    referenced bigint DEFAULT leaf_next_id('x') PRIMARY KEY);
CREATE TABLE private.middle (id bigint PRIMARY KEY REFERENCES private.widths);
CREATE TABLE private.far (id private.tiny REFERENCES private.middle);

-- A monitor needs no right on the tables or their schema.
CREATE ROLE regress_leaf_monitor IN ROLE pg_monitor;
CREATE ROLE regress_leaf_stranger;
SET ROLE regress_leaf_monitor;
SELECT * FROM leaf_columns ORDER BY column_name;
SET ROLE regress_leaf_stranger;
SELECT * FROM leaf_columns;
RESET ROLE;

-- For snowflakes, the share of the layout's time that has passed
SELECT make_snowflake_layout(date_trunc('second', now() - 2 ^ 38 * interval '1 ms'), 40) AS quarter,
       make_snowflake_layout(date_trunc('second', now() + interval '1 day')) AS not_begun \gset
CREATE TABLE flakes (quarter bigint DEFAULT snowflake_next_id(:'quarter'),
                     not_begun bigint DEFAULT snowflake_next_id(:'not_begun'));
SELECT column_name, round(percent_used, 2) FROM leaf_columns WHERE generator = 'snowflake' ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA public, private CASCADE;
CREATE SCHEMA public;
GRANT USAGE ON SCHEMA public TO PUBLIC;
DROP ROLE regress_leaf_monitor, regress_leaf_stranger;
