/*-------------------------------------------------------------------------
 *
 * script.c
 *	  Changing privileges in an update script as a user would.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/extension.h"
#include "utils/builtins.h"

#include "schema/schema.h"

PG_FUNCTION_INFO_V1(leaf_run_outside_script);

/* What a GRANT does in here is not recorded in pg_init_privs. */
Datum
leaf_run_outside_script(PG_FUNCTION_ARGS)
{
	bool		was_in_script = creating_extension;

	creating_extension = false;
	PG_TRY();
	{
		run_statement(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	}
	PG_FINALLY();
	{
		creating_extension = was_in_script;
	}
	PG_END_TRY();
	PG_RETURN_VOID();
}
