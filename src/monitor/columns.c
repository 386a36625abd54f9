/*-------------------------------------------------------------------------
 *
 * columns.c
 *	  Checks that columns have room for the IDs that are to come.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "monitor/private.h"
#include "runtime/runtime.h"
#include "schema/schema.h"
#include "segment/segment.h"
#include "store/store.h"

/* How far the IDs of a column have got */
typedef struct Gauge
{
	Column	   *column;
	const char *tag;
	int64		capacity;
	int64		used;
} Gauge;

/* One of leaf's tables, whose rows begin with a tag and say how far it has got */
typedef struct Ledger
{
	const char *name;
	const TableColumn *columns;
	AttrNumber	progress;
} Ledger;

static const TableColumn leaf_counter_columns[] = {{"biz_tag", TEXTOID}, {"scope"}, {"last_number", INT8OID}, {NULL}};

static const Ledger tags = {"leaf_alloc", leaf_alloc_columns, Anum_leaf_alloc_max_id};
static const Ledger floors = {"leaf_floor", leaf_floor_columns, Anum_leaf_floor_floor_id};
static const Ledger counters = {"leaf_counter", leaf_counter_columns, Anum_leaf_counter_last_number};

static Gauge *
make_gauge(Column *column, const char *tag)
{
	Gauge	   *gauge = palloc(sizeof(Gauge));

	CHECK_FOR_INTERRUPTS();
	*gauge = (Gauge) {column, tag, columns_capacity(list_make1(column)), 0};
	return gauge;
}

static List *
segment_gauges(const List *columns)
{
	List	   *gauges = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		Column	   *column = lfirst(cell);
		const char *tag = column->draw.tag;
		const Column *parent = tag != NULL ? column_in_parent(column) : NULL;

		if (tag != NULL && (parent == NULL || !draws_from(parent, tag)))
			gauges = lappend(gauges, make_gauge(column, tag));
	}
	return gauges;
}

/* Where the layout ends before the column does, that has a check of its own. */
static List *
snowflake_gauges(const List *columns)
{
	List	   *gauges = NIL;
	ListCell   *cell;

	foreach(cell, columns)
	{
		Column	   *column = lfirst(cell);
		const Layout *layout = &column->draw.layout;
		Gauge	   *gauge;
		int64		ms;

		if (column->draw.generator != GENERATOR_SNOWFLAKE || column_in_parent(column) != NULL)
			continue;
		gauge = make_gauge(column, NULL);
		ms = Min(Max(wall_clock_ms(), layout->epoch_ms), layout_end_ms(layout) - 1);
		gauge->used = layout_pack(layout, ms, 0, 0);
		if (gauge->capacity < layout_max_id(layout))
			gauges = lappend(gauges, gauge);
	}
	return gauges;
}

/* These take a scan of all scopes, which is not worth it for a bigint. */
static List *
scope_gauges(const List *uses)
{
	List	   *gauges = NIL;
	ListCell   *cell;

	foreach(cell, uses)
	{
		const FunctionUse *use = lfirst(cell);

		if (use->tag != NULL && !use->column->relispartition && columns_capacity(list_make1(use->column)) < PG_INT64_MAX)
			gauges = lappend(gauges, make_gauge(use->column, use->tag));
	}
	return gauges;
}

static bool
ledger_begin(Table *table, const Ledger *ledger)
{
	Blocker		blocker;

	if (!table_begin(table, extension_relid(ledger->name, false), AccessShareLock, &blocker))
		return false;
	check_table_shape(table->relation, ledger->columns);
	return true;
}

static void
read_row(Gauge *gauge, const Table *table, const Ledger *ledger)
{
	gauge->used = Max(gauge->used, DatumGetInt64(row_get(table->row, ledger->progress)));
}

static void
read_own_rows(const List *gauges, const Ledger *ledger)
{
	Table		table;
	ListCell   *cell;

	if (gauges == NIL || !ledger_begin(&table, ledger))
		return;
	foreach(cell, gauges)
	{
		Gauge	   *gauge = lfirst(cell);

		if (lookup_tag(&table, gauge->tag))
			read_row(gauge, &table, ledger);
	}
	table_end(&table, AccessShareLock);
}

/* A column is as full as the furthest of its scopes. */
static void
read_rows_of_scopes(const List *gauges, const Ledger *ledger)
{
	Table		table;
	TableScanDesc scan;

	if (gauges == NIL || !ledger_begin(&table, ledger))
		return;
	scan = table_beginscan_strat(table.relation, table.snapshot, 0, NULL, true, true);
	while (table_scan_getnextslot(scan, ForwardScanDirection, table.row))
	{
		char	   *tag = TextDatumGetCString(row_get(table.row, Anum_leaf_alloc_biz_tag));
		ListCell   *cell;

		foreach(cell, gauges)
		{
			Gauge	   *gauge = lfirst(cell);

			if (ledger == &counters ? strcmp(tag, gauge->tag) == 0 : tag_is_scope_of(tag, gauge->tag))
				read_row(gauge, &table, ledger);
		}
		pfree(tag);
	}
	table_endscan(scan);
	table_end(&table, AccessShareLock);
}

/* They are all there is on a standby that is a node, and while the tables are locked. */
static void
read_buffers(const List *gauges)
{
	ListCell   *cell;

	foreach(cell, gauges)
	{
		Gauge	   *gauge = lfirst(cell);
		TagBuffer  *buffer = buffer_find(gauge->tag);

		if (buffer != NULL)
		{
			gauge->used = Max(gauge->used, Max(buffer->current.end, buffer->next.end));
			buffer_unlock(buffer);
		}
	}
}

static void
report_gauges(const Health *health, const List *gauges)
{
	ListCell   *cell;

	foreach(cell, gauges)
	{
		const Gauge *gauge = lfirst(cell);

		if (is_nearly_full(gauge->used, gauge->capacity))
			report_nearly_full(health, gauge->used, gauge->capacity, qualified_column_name(gauge->column),
							   psprintf("the IDs up to %lld are used", (long long) gauge->capacity),
							   gauge->capacity < PG_INT64_MAX ?
							   "Widen the column, and those that reference it, to bigint." :
							   "A tag has no IDs beyond bigint. Find out what has advanced it so far.");
	}
}

void
check_columns(const Health *health)
{
	List	   *plain = segment_gauges(health->columns);
	List	   *scoped = scope_gauges(scoped_id_uses());
	List	   *gapless = scope_gauges(gapless_number_uses());

	read_buffers(plain);
	read_own_rows(plain, &tags);
	read_own_rows(plain, &floors);
	read_rows_of_scopes(scoped, &tags);
	read_rows_of_scopes(scoped, &floors);
	read_rows_of_scopes(gapless, &counters);

	report_gauges(health, plain);
	report_gauges(health, scoped);
	report_gauges(health, gapless);
	report_gauges(health, snowflake_gauges(health->columns));
}
