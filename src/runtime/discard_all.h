/*-------------------------------------------------------------------------
 *
 * discard_all.h
 *	  Noticing DISCARD ALL, with which a pooler resets a connection.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_DISCARD_ALL_H
#define LEAF_DISCARD_ALL_H

#define DISCARD_ALL_SETTING "leaf.session_in_use"

extern void discard_all_define_setting(const char *name);
extern void on_discard_all(void (*callback) (void));

#endif							/* LEAF_DISCARD_ALL_H */
