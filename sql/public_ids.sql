--
-- Scrambling, and IDs as text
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
FROM unnest('{01226N0640J7R, ol226-n0640-j7r, I226N0640J7R, z, -1-0-, " 1 ", 7ZZZZZZZZZZZZ}'::text[]) code;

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
SELECT leaf_from_base32('1 1');
SELECT leaf_from_base32(U&'\00E9');
SELECT leaf_from_base32('00000000000001');
SELECT leaf_from_base32('ZZZZZZZZZZZZZZZZ!');
SELECT leaf_from_base32('10000000000000');
\set VERBOSITY default

-- Public IDs
SELECT code, code = concat(nullif(prefix, '') || '_', lower(leaf_to_base32(leaf_scramble(id, 'secret')))) AS as_defined,
       leaf_decode_id(code, 'secret', prefix)
FROM (VALUES (1, 'ord'), (0, ''), (9223372036854775807, 'sk_live')) v (id, prefix), leaf_encode_id(id, 'secret', prefix) code;
SELECT to_json(code), leaf_decode_id(code, 'secret', 'ord', or_null => true) FROM unnest(ARRAY[
    E' ord_123stfcy8wk38\r\n', 'ORD_I23S-TFCY-8WK38', 'favicon.ico', '', 'ord_', 'ord_123stfcy8wk3', 'ord_123stfcy8wk388',
    'ord_823stfcy8wk38', 'inv_123stfcy8wk38', 'ord_ord_123stfcy8wk38', '123stfcy8wk38', NULL]) code;
SELECT leaf_decode_id('admin', 'secret');
SELECT leaf_decode_id('_123stfcy8wk38', 'secret');
SELECT leaf_decode_id('ord_123stfcy8wk38', 'secret');
SELECT leaf_decode_id('inv_123stfcy8wk38', 'secret', 'ord');
SELECT leaf_decode_id('zzzzzzzzzzzzz', 'secret');
\echo :SQLSTATE

-- or_null is for the code alone.
SELECT leaf_decode_id('favicon.ico', 'secret', 'ord_', true);
\set VERBOSITY sqlstate
SELECT leaf_decode_id('favicon.ico', '', 'ord', true);
SELECT leaf_from_typeid('favicon.ico', 'Ord', true);
SELECT leaf_encode_id(-1, 'secret');
SELECT leaf_encode_id(1, 'secret', 'v2');
SELECT leaf_to_typeid(leaf_uuidv7(), repeat('a', 64));
\set VERBOSITY default

-- ULID and TypeID
SELECT ulid, typeid, leaf_from_ulid(ulid) = id AND leaf_from_ulid(' ' || lower(ulid)) = id AND
       leaf_from_typeid(typeid) = id AND leaf_from_typeid(typeid, prefix) = id AS come_back
FROM (VALUES (uuid '00000000-0000-0000-0000-000000000000', ''), ('ffffffff-ffff-ffff-ffff-ffffffffffff', 'a__b'),
             ('0110c853-1d09-52d8-d73e-1194e95b5f19', 'user')) v (id, prefix),
     leaf_to_ulid(id) ulid, leaf_to_typeid(id, prefix) typeid;
SELECT code, leaf_from_ulid(code, true), leaf_from_typeid(code, or_null => true) FROM unnest(ARRAY[
    '0123456789ABCDEFGHJKMNPQRS', ' 0123456789abcdefghjkmnpqrs', 'user_0123456789abcdefghjkmnpqrs',
    'User_0123456789abcdefghjkmnpqrs', '_0123456789abcdefghjkmnpqrs', 'o123456789abcdefghjkmnpqrs',
    '0123456789-abcdefghjkmnpqrs', '80000000000000000000000000', '', NULL]) code;
SELECT leaf_from_typeid('user_0123456789abcdefghjkmnpqrs', 'post', true) IS NULL AS other_prefix;
SELECT leaf_from_typeid('user_0123456789abcdefghjkmnpqrs', '');
SELECT leaf_from_typeid('user_0123456789ABCDEFGHJKMNPQRS');
SELECT leaf_from_ulid('0123456789ABCDEFGHJKMNPQR');
\echo :SQLSTATE

SELECT DISTINCT provolatile, proparallel FROM pg_proc WHERE proname ~ '^leaf_((en|de)code_id|(to|from)_(ul|type)id)$';

DROP EXTENSION leaf;
