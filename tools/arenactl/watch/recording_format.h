/* SPDX-License-Identifier: GPL-2.0 */
/* What the writer and the reader of recordings share. The chunks are those of saved regions. */
#ifndef ARENACTL_WATCH_RECORDING_FORMAT_H
#define ARENACTL_WATCH_RECORDING_FORMAT_H

#include "saved/chunk.h"

#define RECORDING_MAGIC "\211ARREC\r\n"
#define RECORDING_VERSION 1

/* After so many changes comes a whole snapshot, which is how far damage can reach. */
#define MOST_CHANGES 63

/* A summary replaces the snapshots once they reach any of these. */
#define TAIL_MOST_BYTES (4 << 20)
#define TAIL_MOST_DECODED_BYTES (64 << 20)
#define TAIL_MOST_SNAPSHOTS 4096

enum recording_chunk {
	RECORDING_WHOLE = 1, /* a Zstandard frame */
	RECORDING_CHANGE, /* the same, with the snapshot of the chunk before as its prefix */
	RECORDING_END,
	RECORDING_SUMMARY, /* a Zstandard frame with a part of one */
};

#endif
