--
-- Scrambling and base 32
--
CREATE EXTENSION leaf;

-- Results are stored, so they never change.  One call site serves all of these.
SELECT id, key, highest, scrambled, leaf_unscramble(scrambled, key, highest) = id AS comes_back
FROM (VALUES (0, 'k', 9223372036854775807), (1, 'k', 9223372036854775807), (1, 'secret', 9223372036854775807),
             (1, 'secret', 89999999), (1, 'Secret', 89999999), (1, 'secre', 89999999),
             (1, U&'cl\00E9', 99999999), (3, 'k', 4), (0, 'k', 0)) v (id, key, highest),
     leaf_scramble(id, key, highest) scrambled;
SELECT leaf_scramble(1, 'k'), leaf_unscramble(leaf_scramble(1, 'k'), 'k'), leaf_scramble(1, NULL) IS NULL AS strict;
SELECT count(DISTINCT s), min(s), max(s) FROM generate_series(0, 9999) id, leaf_scramble(id, 'k', 9999) s;

-- A key may be compressed, or stored out of line.
CREATE TABLE keys AS SELECT repeat('long', 100000) AS key;
SELECT leaf_scramble(1, key) = leaf_scramble(1, repeat('long', 100000)) AS same FROM keys;
DROP TABLE keys;

SELECT leaf_scramble(10, 'k', 9);
SELECT leaf_scramble(1, '');
\set VERBOSITY sqlstate
SELECT leaf_scramble(-1, 'k');
SELECT leaf_scramble(0, 'k', -1);
SELECT leaf_unscramble(10, 'k', 9);
SELECT leaf_unscramble(1, key) FROM unnest(ARRAY['k', '']) key;
\set VERBOSITY default

SELECT id, leaf_to_base32(id) FROM unnest('{0, 31, 32, 9223372036854775807}'::bigint[]) id;
SELECT code, leaf_from_base32(code)
FROM unnest('{01226N0640J7R, ol226-n0640-j7r, I226N0640J7R, z, -1-0-, 7ZZZZZZZZZZZZ}'::text[]) code;

-- The manual of tsid-creator gives 22:31:02.458 and 305516 for its example.
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SELECT snowflake_timestamp(id, 'tsid'), id % (1 << 22) AS rest, leaf_to_base32(id) FROM leaf_from_base32('0123456789ABC') id;

SELECT leaf_to_base32(-1);
SELECT leaf_from_base32('U');
SELECT leaf_from_base32('8000000000000');
\set VERBOSITY sqlstate
SELECT leaf_from_base32('');
SELECT leaf_from_base32('--');
SELECT leaf_from_base32(' 1');
SELECT leaf_from_base32(U&'\00E9');
SELECT leaf_from_base32('00000000000001');
SELECT leaf_from_base32('ZZZZZZZZZZZZZZZZ!');
SELECT leaf_from_base32('10000000000000');

DROP EXTENSION leaf;
