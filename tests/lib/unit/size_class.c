// SPDX-License-Identifier: GPL-2.0
#include "lib/size_class.h"

#include "lib/slab.h"
#include "tests/lib/support/library.h"

TEST(each_size_gets_the_smallest_class_that_fits)
{
	for (size_t size = 0; size <= OA_SMALL_MAX; size++) {
		unsigned int class = oa_size_class(size);

		REQUIRE(class < OA_NR_CLASSES && oa_slot_size_by_class[class] >= size &&
				(!class || oa_slot_size_by_class[class - 1] < size),
			"%zu bytes get class %u", size, class);
	}
	ck_assert_int_eq(oa_aligned_size_class(OA_SMALL_MAX + 1, 0), OA_NR_CLASSES);
}

TEST(a_widened_class_is_a_power_of_two_and_so_as_aligned)
{
	for (unsigned int class = 0; class < OA_NR_CLASSES; class ++) {
		ck_assert_int_lt(class | OA_WIDEN, OA_NR_CLASSES);
		ck_assert_int_eq(__builtin_popcount(oa_slot_size_by_class[class | OA_WIDEN]), 1);
	}
}

TEST(a_slab_is_whole_pages_and_wastes_little)
{
	for (unsigned int class = 0; class < OA_NR_CLASSES; class ++) {
		size_t slot_size = oa_slot_size_by_class[class];

		for (size_t bin_bytes = 0; bin_bytes < MIB; bin_bytes += PAGE) {
			size_t length = oa_next_slab_length(class, bin_bytes);

			REQUIRE(length % PAGE == 0 && length >= oa_least_slab_length(class) &&
					length / slot_size < OA_NO_SLOT &&
					length % slot_size <= length / 6,
				"slots of %zu bytes get a slab of %zu", slot_size, length);
		}
	}
}
