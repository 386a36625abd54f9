# Who waits for a gapless counter, and which number they get afterwards.

setup
{
	CREATE EXTENSION leaf;
	INSERT INTO leaf_counter VALUES ('n', 'old', 10), ('n', 'other', 20);
	CREATE TABLE docs (scope text, n integer, ref text UNIQUE, UNIQUE (scope, n));
	CREATE TRIGGER n BEFORE INSERT ON docs FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(n, n, scope);
}

teardown
{
	DROP TABLE docs;
	DROP EXTENSION leaf;
}

session first
setup				{ BEGIN; }
step serializable1	{ SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; }
step old1			{ SELECT leaf_next_number('n', 'old') FROM generate_series(1, 3); }
step new1			{ SELECT leaf_next_number('n', 'new') FROM generate_series(1, 3); }
step insert			{ INSERT INTO leaf_counter VALUES ('n', 'new', 100); }
step delete			{ DELETE FROM leaf_counter WHERE scope = 'old'; }
step import			{ INSERT INTO docs VALUES ('old', 11), ('old', 15), ('new', 7); }
step request1		{ INSERT INTO docs VALUES ('old', NULL, 'x') ON CONFLICT DO NOTHING RETURNING n; }
step savepoint		{ SAVEPOINT s; }
step rollback_to	{ ROLLBACK TO s; }
step commit1		{ COMMIT; }
step rollback1		{ ROLLBACK; }

session second
step repeatable2	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM leaf_counter; }
step serializable2	{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step old2			{ SELECT leaf_next_number('n', 'old'); }
step new2			{ SELECT leaf_next_number('n', 'new'); }
step others2		{ SELECT leaf_next_number('n', 'other'), leaf_next_number('n', 'newer'); }
step request2		{ INSERT INTO docs VALUES ('old', NULL, 'x') ON CONFLICT DO NOTHING RETURNING n; }
step elsewhere2		{ INSERT INTO docs VALUES ('other', NULL, 'x') ON CONFLICT DO NOTHING RETURNING n; }
step rows2			{ INSERT INTO docs VALUES ('old'), ('new') RETURNING n; }
step read			{ SELECT scope, last_number FROM leaf_counter ORDER BY 1; }
step commit2		{ COMMIT; }

# A draw waits for the outcome, whether or not the counter existed.
permutation old1 old2 commit1
permutation old1 old2 rollback1
permutation new1 new2 commit1
permutation new1 new2 rollback1
permutation savepoint old1 old2 rollback_to commit1

# Nothing else waits, or sees uncommitted numbers.
permutation old1 new1 others2 read commit1

# Plain SQL
permutation insert new2 commit1
permutation delete old2 commit1

# A snapshot that is older than the counter's last commit
permutation repeatable2 old1 old2 commit1 commit2
permutation repeatable2 new1 commit1 new2 commit2
permutation repeatable2 old1 old2 rollback1 commit2

# Different counters do not fail each other.
permutation serializable1 serializable2 old1 others2 new1 commit1 commit2

# The trigger sees rows that are uncommitted, or newer than its snapshot.
permutation import rows2 commit1
permutation repeatable2 import commit1 rows2 commit2
permutation import rollback1 rows2

# One request that is sent twice at once
permutation request1 request2 commit1 read
permutation request1 request2 rollback1 read
permutation request1 elsewhere2 commit1 read
