# Attach, detach and sync while other transactions use the table or its
# sequence.

setup
{
	CREATE EXTENSION leaf;
	CREATE TABLE orders (id bigserial PRIMARY KEY);
	CREATE TABLE refunds (id bigint DEFAULT nextval('orders_id_seq'));
	CREATE TABLE latecomer (id bigint);
	CREATE TABLE notes (id bigint DEFAULT leaf_next_id('note'));
}

teardown
{
	DROP TABLE refunds, latecomer, orders, notes;
	DROP EXTENSION leaf;
}

session app
step begin			{ BEGIN; }
step load			{ INSERT INTO orders VALUES (5000); }
step load_refund	{ INSERT INTO refunds VALUES (7000); }
step draw			{ SELECT max(nextval('orders_id_seq')) FROM generate_series(1, 10); }
step share			{ ALTER TABLE latecomer ALTER id SET DEFAULT nextval('orders_id_seq'); }
step prepare		{ PREPARE planned AS INSERT INTO orders DEFAULT VALUES RETURNING id; }
step execute		{ EXECUTE planned; }
step insert			{ INSERT INTO orders DEFAULT VALUES RETURNING id; }
step insert_late	{ INSERT INTO latecomer DEFAULT VALUES RETURNING id; }
step temporary		{ CREATE TEMP TABLE scratch (id bigint DEFAULT leaf_next_id('scratch')); }
step drop_temporary	{ DROP TABLE scratch; }
step create_tag		{ SELECT leaf_create_tag('public.orders.id'); }
step draw_note		{ SELECT max(leaf_next_id('note')) FROM generate_series(1, 1500); }
step attach_too		{ SELECT leaf_attach('orders', 'id'); }
step monitor		{ SELECT relation, biz_tag FROM leaf_columns; }
step commit			{ COMMIT; }

session admin
step admin_begin	{ BEGIN; }
step attach			{ SELECT leaf_attach('orders', 'id'); }
step detach			{ SET client_min_messages = warning; SELECT leaf_detach('orders', 'id'); }
step sync			{ SELECT * FROM leaf_sync(); }
step dry_run		{ SELECT relation, outcome FROM leaf_attach_all(dry_run => true); }
step attach_all		{ SELECT relation, outcome FROM leaf_attach_all(); }
step rewind			{ SELECT * FROM leaf_rewind('orders'); }
step lock_notes		{ LOCK TABLE notes; }
step admin_commit	{ COMMIT; }
step admin_rollback	{ ROLLBACK; }

# What a writer commits while attach waits is counted, in any of the tables.
permutation begin load attach commit insert
permutation begin load_refund attach commit insert

# So are values drawn straight from the sequence.
permutation begin draw attach draw commit insert

# A column that joins the sequence meanwhile moves too.
permutation begin load_refund attach share commit insert_late

# A tag that someone else creates meanwhile is advanced.
permutation load begin create_tag attach commit insert

# A waiting insert uses whichever default wins, even if it was planned before.
permutation prepare execute admin_begin attach execute admin_commit
permutation insert admin_begin attach insert admin_rollback

# Detach waits for writers too.
permutation attach begin load detach commit insert

# Temporary tables of other connections cannot be read, and are left out.
permutation temporary sync drop_temporary

# A sync that has nothing to repair holds up no refill.
permutation sync admin_begin sync draw_note admin_rollback

# Monitoring waits for no table.
permutation admin_begin lock_notes monitor admin_commit

# A dry run waits for no writer.
permutation begin load dry_run commit

# Attach-all leaves alone what was attached while it waited.
permutation begin attach_too attach_all commit

# Rewind counts the rows that a writer has yet to commit.
permutation attach begin load rewind commit insert
