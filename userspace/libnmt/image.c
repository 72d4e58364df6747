// SPDX-License-Identifier: LGPL-2.1-or-later
/* A whole snapshot, laid out with the struct sizes that the caller was compiled with. */
#include <errno.h>
#include <stdlib.h>

#include <libnmt.h>

struct owned_image {
	struct nmt_image image;
	struct nmt_snapshot *head;
	void *sections[NMT_SECTION_MAX];
};

static int read_all(struct nmt *nmt, uint64_t id, const uint32_t *sizes, size_t nr_sizes,
		    struct owned_image *owned)
{
	int err;

	owned->head = calloc(1, sizes[0] + sizeof(*owned->head));
	if (!owned->head)
		return -ENOMEM;
	owned->head->size = sizes[0];
	owned->head->id = id;
	err = nmt_take_snapshot(nmt, owned->head);
	for (size_t i = 0; !err && i + 1 < nr_sizes; i++) {
		size_t count = owned->head->counts[i], stride = sizes[i + 1];

		/* The spare element ends the last string, and stands for tag 0 if there are none. */
		owned->sections[i] = calloc(count + 1, stride);
		if (!owned->sections[i])
			return -ENOMEM;
		err = nmt_read_section(nmt, i, 0, owned->sections[i], count, stride);
	}
	return err;
}

int nmt_read_image_sized(struct nmt *nmt, uint64_t id, const uint32_t *sizes, size_t nr_sizes,
			 struct nmt_image **image)
{
	struct owned_image *owned;
	int err;

	*image = NULL;
	if (nr_sizes < 1 + NMT_SECTION_STRINGS + 1 || nr_sizes > 1 + NMT_SECTION_MAX)
		return -EINVAL;
	owned = calloc(1, sizeof(*owned));
	if (!owned)
		return -ENOMEM;
	err = read_all(nmt, id, sizes, nr_sizes, owned);
	if (err) {
		nmt_free_image(&owned->image);
		return err;
	}
	owned->image = (struct nmt_image){
		.head = owned->head,
		.process = owned->sections[NMT_SECTION_PROCESS],
		.regions = owned->sections[NMT_SECTION_REGIONS],
		.sites = owned->sections[NMT_SECTION_SITES],
		.frames = owned->sections[NMT_SECTION_FRAMES],
		.threads = owned->sections[NMT_SECTION_THREADS],
		.tags = owned->sections[NMT_SECTION_TAGS],
		.strings = owned->sections[NMT_SECTION_STRINGS],
		.touches = owned->sections[NMT_SECTION_TOUCHES],
	};
	*image = &owned->image;
	return 0;
}

void nmt_free_image(struct nmt_image *image)
{
	struct owned_image *owned = (struct owned_image *)image;

	if (!owned)
		return;
	for (size_t i = 0; i < NMT_SECTION_MAX; i++)
		free(owned->sections[i]);
	free(owned->head);
	free(owned);
}

const char *nmt_image_string(const struct nmt_image *image, uint32_t offset)
{
	if (!offset || offset >= image->head->counts[NMT_SECTION_STRINGS])
		return NULL;
	return image->strings + offset;
}
