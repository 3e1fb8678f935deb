/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Ending the sites that nothing in this process uses, so that a new tag for each step costs a bounded
 * amount. A site with no slab, and that no thread used last, loses its bins and is forgotten in every
 * ledger, where it lives on while anything else refers to it. It ends here too unless one of the
 * program's structs has its id.
 *
 * A site that such a struct brings back is evidently still needed, and is not forgotten again while
 * the struct has it. Otherwise a program that goes round many sites would pay for each every time.
 *
 * All of this is under the lock.
 */
#ifndef OA_SWEEP_H
#define OA_SWEEP_H

void oa_sweep_sites(void);

/* Call this for each site that a ledger is told of. It sweeps when enough have come together. */
void oa_sweep_sites_if_due(void);

#endif
