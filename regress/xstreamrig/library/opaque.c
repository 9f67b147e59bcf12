/* The values that only a getter can read. Each is its type code, numbers of four bytes, and a text; see opaque in values.go. */
#include "rig.h"

enum { ROWID = 104, TIMESTAMP = 187, ZONED = 188, YEARS = 189, DAYS = 190, LOCAL = 232, PARTS = 9 };
enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, FRACTION, ZONE_HOURS, ZONE_MINUTES };

static i32 part(const void *value, int i) {
	const u8 *at = (const u8 *)value + 1 + 4 * i;
	return ~((u32)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3]);
}

/* The text follows its length. */
static const u8 *text(const void *value) { return (const u8 *)value + 1 + 4 * PARTS; }

static i32 check(void *err, const void *value, const u8 *types, const char *call) {
	if (!live(err, ERR, call)) return INVALID_HANDLE;
	if (!record_at(value)) return violate(err, 21560, "%s: the value is a copy, or its record has been freed", call);
	u8 type = *(const u8 *)value;
	return type && strchr((const char *)types, type) ? SUCCESS : violate(err, 1878, "%s: not for a value of type %u", call, type);
}
#define VALUE(...) do { i32 refused = check(err, value, (u8[]){__VA_ARGS__, 0}, __func__); if (refused) return refused; } while (0)
#define ENV_OR_SESSION() do { if (!live(env, type_of(env) == SESSION ? SESSION : ENV, __func__)) return INVALID_HANDLE; } while (0)

i32 OCIDateTimeGetDate(void *env, void *err, const void *value, i16 *year, u8 *month, u8 *day) {
	ENV_OR_SESSION();
	VALUE(TIMESTAMP, ZONED, LOCAL);
	*year = part(value, YEAR);
	*month = part(value, MONTH);
	*day = part(value, DAY);
	return SUCCESS;
}

i32 OCIDateTimeGetTime(void *env, void *err, const void *value, u8 *hour, u8 *minute, u8 *second, u32 *fraction) {
	ENV_OR_SESSION();
	VALUE(TIMESTAMP, ZONED, LOCAL);
	*hour = part(value, HOUR);
	*minute = part(value, MINUTE);
	*second = part(value, SECOND);
	*fraction = part(value, FRACTION);
	return SUCCESS;
}

i32 OCIDateTimeGetTimeZoneOffset(void *env, void *err, const void *value, i8 *hours, i8 *minutes) {
	ENV_OR_SESSION();
	VALUE(ZONED, LOCAL);
	*hours = part(value, ZONE_HOURS);
	*minutes = part(value, ZONE_MINUTES);
	return SUCCESS;
}

i32 OCIDateTimeGetTimeZoneName(void *env, void *err, const void *value, u8 *buffer, u32 *size) {
	ENV_OR_SESSION();
	VALUE(ZONED, LOCAL);
	if (*size < *text(value)) return fail(err, 1877);
	memcpy(buffer, text(value) + 1, *size = *text(value));
	return SUCCESS;
}

i32 OCIIntervalGetYearMonth(void *env, void *err, i32 *years, i32 *months, const void *value) {
	ENV_OR_SESSION();
	VALUE(YEARS);
	*years = part(value, YEAR);
	*months = part(value, MONTH);
	return SUCCESS;
}

i32 OCIIntervalGetDaySecond(void *env, void *err, i32 *days, i32 *hours, i32 *minutes, i32 *seconds, i32 *fraction, const void *value) {
	ENV_OR_SESSION();
	VALUE(DAYS);
	*days = part(value, DAY);
	*hours = part(value, HOUR);
	*minutes = part(value, MINUTE);
	*seconds = part(value, SECOND);
	*fraction = part(value, FRACTION);
	return SUCCESS;
}

i32 OCIRowidToChar(const void *value, u8 *buffer, u16 *size, void *err) {
	VALUE(ROWID);
	u16 room = *size;
	if ((*size = *text(value)) > room) return fail(err, 1405);
	memcpy(buffer, text(value) + 1, *size);
	return SUCCESS;
}
