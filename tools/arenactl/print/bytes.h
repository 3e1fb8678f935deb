/* SPDX-License-Identifier: GPL-2.0 */
/* A region's bytes on standard output. A terminal gets them only if they are plain text. */
#ifndef ARENACTL_PRINT_BYTES_H
#define ARENACTL_PRINT_BYTES_H

#include <stdint.h>
#include <stdio.h>

#include "base/status.h"

typedef enum status bytes_writer(FILE *stream, void *context);

/* @write is to write @length bytes. */
enum status print_bytes(uint64_t length, bytes_writer *write, void *context);

#endif
