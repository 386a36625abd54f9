/*-------------------------------------------------------------------------
 *
 * verify.h
 *	  Noticing changes to leaf_alloc that its triggers did not see.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_VERIFY_H
#define LEAF_VERIFY_H

extern bool buffers_need_verifying;

extern void buffers_verify_now(void);

/* Call before relying on a buffer.  Needs a transaction. */
static inline void
buffers_verify(void)
{
	if (unlikely(buffers_need_verifying))
		buffers_verify_now();
}

#endif							/* LEAF_VERIFY_H */
