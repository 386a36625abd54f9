/*-------------------------------------------------------------------------
 *
 * discard_all.c
 *	  Noticing DISCARD ALL, with which a pooler resets a connection.
 *
 * The command has no callback, but it resets every setting that the session has
 * changed, and that calls the setting's assign hook.  So we keep a hidden one
 * that always looks changed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "tcop/pquery.h"
#include "utils/guc.h"

#include "runtime/compat.h"
#include "runtime/private.h"

static bool session_in_use;
static void (*discard_callback) (void);

static void
assign_session_in_use(bool newval, void *extra)
{
	if (discard_callback != NULL && ActivePortal != NULL && ActivePortal->commandTag == CMDTAG_DISCARD_ALL)
		discard_callback();
}

void
discard_all_define_setting(const char *name)
{
	DefineCustomBoolVariable(name, "Lets leaf notice DISCARD ALL.", NULL, &session_in_use, false,
							 PGC_USERSET, GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE,
							 NULL, assign_session_in_use, NULL);
}

/* There is room for one callback, which must not fail. */
void
on_discard_all(void (*callback) (void))
{
	struct config_generic *setting = compat_find_setting(DISCARD_ALL_SETTING);

	/* An ordinary SET would last only until a rollback or a RESET. */
	SetConfigOption(DISCARD_ALL_SETTING, "on", PGC_USERSET, PGC_S_OVERRIDE);
	setting->source = setting->reset_source = PGC_S_SESSION;
	discard_callback = callback;
}
