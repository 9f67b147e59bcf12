/* What a record says. Every pointer that these calls give leads into the record. */
#include "rig.h"

enum { OLD = 0, NEW = 1, NEW_ONLY = 1, DATE_SIZE = 8 };

#define RECORD(r) \
	ENTER(); \
	record *r = record_at(lcr); \
	if (!r || r != lcr) return violate(err, 21560, "%s: the record has been freed", __func__)

static void give(span s, u8 **text, u16 *size) {
	if (text) *text = s.size ? s.at : NULL;
	if (size) *size = s.size;
}

static bool lacks(const columns *list, span name) {
	for (const column *c = list->at; c < list->at + list->count; c++)
		if (c->name.size == name.size && !memcmp(c->name.at, name.at, name.size)) return false;
	return true;
}

/* gather lists a record's columns, and returns how many. Unless it is NEW_ONLY, the old list fills out the new. */
static u16 gather(const record *r, u16 which, u32 mode, const column **into) {
	u16 count = 0;
	for (u32 i = 0; which == NEW && i < r->new.count; i++) into[count++] = &r->new.at[i];
	for (u32 i = 0; i < r->old.count; i++)
		if (which == OLD || (mode != NEW_ONLY && lacks(&r->new, r->old.at[i].name))) into[count++] = &r->old.at[i];
	return count;
}

i32 OCILCRHeaderGet(void *svc, void *err, u8 **database, u16 *database_size, u8 **command, u16 *command_size, u8 **owner, u16 *owner_size,
                    u8 **object, u16 *object_size, u8 **tag, u16 *tag_size, u8 **xid, u16 *xid_size, void *time, u16 *old_count,
                    u16 *new_count, u8 **place, u16 *place_size, u64 *flags, void *lcr, u32 mode) {
	RECORD(r);
	if (mode > NEW_ONLY) return violate(err, 21560, "%s: unknown mode %u", __func__, mode);
	give(r->database, database, database_size);
	give(r->command, command, command_size);
	give(r->owner, owner, owner_size);
	give(r->object, object, object_size);
	give(r->tag, tag, tag_size);
	give(r->xid, xid, xid_size);
	give(r->position, place, place_size);
	const column *all[r->old.count + r->new.count + 1];
	if (time) memcpy(time, r->time.at, DATE_SIZE);
	if (old_count) *old_count = r->old.count;
	if (new_count) *new_count = gather(r, NEW, mode, all); /* not 0 for a DELETE, which has no new list */
	if (flags) *flags = r->flags;
	return SUCCESS;
}

static void give_column(const column *c, u16 i, u8 **names, u16 *name_sizes, u16 *types, void **values, i16 *indicators, u16 *sizes) {
	if (names) names[i] = c->name.at;
	if (name_sizes) name_sizes[i] = c->name.size;
	if (types) types[i] = c->type;
	if (values) values[i] = c->value.size ? c->value.at : NULL;
	if (indicators) indicators[i] = c->indicator;
	if (sizes) sizes[i] = c->value.size;
}

i32 OCILCRRowColumnInfoGet(void *svc, void *err, u16 which, u16 *count, u8 **names, u16 *name_sizes, u16 *types, void **values,
                           i16 *indicators, u16 *sizes, u8 *forms, u64 *flags, u16 *charsets, void *lcr, u16 room, u32 mode) {
	RECORD(r);
	if (which == OLD && mode == NEW_ONLY) return violate(err, 26884, "%s: mode 1 on the old list", __func__);
	bool has_old = is(r->command, "UPDATE") || is(r->command, "DELETE"), has_new = !is(r->command, "DELETE") && !is(r->command, "COMMIT");
	if (r->type != ROW_LCR || which > NEW || mode > NEW_ONLY || !(which == OLD ? has_old : has_new))
		return violate(err, 21560, "%s: %.*s has no list %u in mode %u", __func__, (int)r->command.size, r->command.at, which, mode);
	const column *all[r->old.count + r->new.count + 1];
	if ((*count = gather(r, which, mode, all)) > room) return fail(err, 26820);
	for (u16 i = 0; i < *count; i++) {
		give_column(all[i], i, names, name_sizes, types, values, indicators, sizes);
		if (forms) forms[i] = all[i]->form;
		if (flags) flags[i] = all[i]->flags;
		if (charsets) charsets[i] = all[i]->charset;
	}
	return SUCCESS;
}

i32 OCILCRAttributesGet(void *svc, void *err, u16 *count, u8 **names, u16 *name_sizes, u16 *types, void **values, i16 *indicators,
                        u16 *sizes, void *lcr, u16 room, u32 mode) {
	RECORD(r);
	if (mode) return violate(err, 21560, "%s: unknown mode %u", __func__, mode);
	if ((*count = r->attributes.count) > room) return fail(err, 26820);
	for (u16 i = 0; i < *count; i++) give_column(&r->attributes.at[i], i, names, name_sizes, types, values, indicators, sizes);
	return SUCCESS;
}

i32 OCILCRDDLInfoGet(void *svc, void *err, u8 **kind, u16 *kind_size, u8 **sql, u32 *sql_size, u8 **user, u16 *user_size, u8 **schema,
                     u16 *schema_size, u8 **owner, u16 *owner_size, u8 **table, u16 *table_size, u64 *flag, void *lcr, u32 mode) {
	RECORD(r);
	if (r->type != DDL_LCR || mode) return violate(err, 21560, "%s: not a DDL record, or an unknown mode", __func__);
	give(r->kind, kind, kind_size);
	give(r->sql, sql, NULL);
	give(r->user, user, user_size);
	give(r->owner, schema, schema_size);
	give(r->owner, owner, owner_size);
	give(r->object, table, table_size);
	if (sql_size) *sql_size = r->sql.size;
	if (flag) *flag = 0;
	return SUCCESS;
}

i32 OCILCRLobInfoGet(void *svc, void *err, u8 **name, u16 *name_size, u16 *type, u64 *flags, u32 *offset, u32 *size, void *lcr, u32 mode) {
	RECORD(r);
	if (!r->lob.count || mode) return violate(err, 21560, "%s: not a piecewise change, or an unknown mode", __func__);
	give(r->lob.at->name, name, name_size);
	if (type) *type = r->lob.at->type;
	if (flags) *flags = r->lob.at->flags;
	if (offset) *offset = r->offset;
	if (size) *size = r->amount;
	return SUCCESS;
}

i32 OCILCRFree(void *svc, void *err, void *lcr, u32 mode) {
	RECORD(r);
	attachment *a = &((handle *)svc)->out;
	if (!a->client_frees || mode) return violate(err, 21560, "%s: the library owns the record, or an unknown mode", __func__);
	if (a->current == r) a->current = NULL;
	a->held--;
	free_record(r);
	return SUCCESS;
}
