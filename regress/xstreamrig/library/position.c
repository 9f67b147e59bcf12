/* Positions: a commit SCN, two counters, the change's SCN, two counters, and the version. */
#include "rig.h"

enum { COUNTERS = 8, NUMBER_SIZE = 22, ZERO_EXPONENT = 128, UNIT_EXPONENT = 193 };

static int scn_size(int version) { return version == 1 ? 6 : 8; }
static int position_size(int version) { return 2 * (scn_size(version) + COUNTERS) + 1; }

position low_position(u64 scn, int version) {
	position p = {.size = position_size(version)};
	int size = scn_size(version);
	for (int i = size - 1; i >= 0; i--, scn >>= 8) p.bytes[i] = p.bytes[size + COUNTERS + i] = scn;
	p.bytes[p.size - 1] = version;
	return p;
}

position position_of(const u8 *bytes, size_t size) {
	position p = {.size = size};
	if (size) memcpy(p.bytes, bytes, size);
	return p;
}

/* An empty position lies below all others. */
int compare(const position *a, const position *b) { return a->size && b->size ? memcmp(a->bytes, b->bytes, a->size) : a->size - b->size; }

/* position_fault returns the error for bytes that are no position of a version, or 0. Version 0 stands for either. */
int position_fault(const u8 *bytes, u16 size, int version) {
	if (!bytes || (size != position_size(1) && size != position_size(2))) return 26957;
	int own = bytes[size - 1];
	return (own != 1 && own != 2) || size != position_size(own) || (version && own != version) ? 26958 : 0;
}

static void to_number(const u8 *bytes, int size, u8 *number) {
	u64 n = 0;
	for (int i = 0; i < size; i++) n = n << 8 | bytes[i];
	u8 digits[10];
	int count = 0, zeros = 0;
	for (; n; n /= 100) digits[count++] = n % 100;
	while (zeros < count && !digits[zeros]) zeros++;
	memset(number, '#', NUMBER_SIZE);
	number[0] = 1 + count - zeros;
	number[1] = count ? UNIT_EXPONENT + count - 1 : ZERO_EXPONENT;
	for (int i = 0; i < count - zeros; i++) number[2 + i] = digits[count - 1 - i] + 1;
}

/* from_number takes only whole numbers in Oracle's one form for each. */
static bool from_number(const u8 *number, u64 *n) {
	*n = 0;
	if (number[0] == 1 && number[1] == ZERO_EXPONENT) return true;
	int digits = number[0] - 1, places = number[1] - UNIT_EXPONENT + 1;
	if (digits < 1 || digits > places || places > 10 || number[2] == 1 || number[1 + digits] == 1) return false;
	for (int i = 0; i < places; i++) {
		int digit = i < digits ? number[2 + i] - 1 : 0;
		if (digit < 0 || digit > 99) return false;
		*n = *n * 100 + digit;
	}
	return true;
}

i32 OCILCRSCNsFromPosition(void *svc, void *err, const u8 *place, u16 size, void *scn, void *commit_scn, u32 mode) {
	ENTER();
	int code = mode ? 21560 : position_fault(place, size, 0);
	if (code) return fail(err, code);
	int each = scn_size(place[size - 1]);
	if (scn) to_number(place + each + COUNTERS, each, scn);
	if (commit_scn) to_number(place, each, commit_scn);
	return SUCCESS;
}

i32 OCILCRSCNToPosition2(void *svc, void *err, u8 *place, u16 *size, const void *scn, u8 version, u32 mode) {
	ENTER();
	u64 n;
	if (mode || !from_number(scn, &n)) return violate(err, 22060, "%s: the SCN is no whole OCINumber, or an unknown mode", __func__);
	if ((version != 1 && version != 2) || (version == 1 && n >> 48)) return fail(err, 26958);
	position p = low_position(n, version);
	memcpy(place, p.bytes, MAX_POSITION);
	*size = p.size;
	return SUCCESS;
}

i32 OCILCRSCNToPosition(void *svc, void *err, u8 *place, u16 *size, const void *scn, u32 mode) {
	return OCILCRSCNToPosition2(svc, err, place, size, scn, 1, mode);
}
