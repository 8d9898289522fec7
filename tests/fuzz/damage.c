#include "fuzz/damage.h"

#include "base/checked.h"
#include "formats/tflite/tflite.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL = 200,
    TRIES = 12,
    MAX_DEPTH = 16,
    MAX_FIELDS = 4096,
    MAX_VARINT_BYTES = 10,
    MAX_SPLICE_BYTES = 1024,
    DONORS = 512,
    FRAMING_BYTES = 64 << 10, /* most of a large model's structure lies this near an end */
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5
};

static size_t below(test_random *random, size_t count) {
    return random_bits(random) % count;
}

static int64_t awkward_integer(test_random *random, int64_t old) {
    static const int64_t edges[] = {127,       128,       255,           256,       1000,
                                    32767,     46341,     65536,         1 << 24,   1 << 30,
                                    INT32_MAX, INT32_MIN, INT32_MAX - 1, 1LL << 32, INT64_MAX,
                                    INT64_MIN, 1LL << 62, -INT32_MAX,    -1000};
    switch (below(random, 6)) {
    case 0: return 0;
    case 1: return (int64_t)((uint64_t)old + (uint64_t)random_int(random, -2, 2));
    case 2: return random_int(random, -2, 17);
    case 3: return random_int(random, 0, SMALL); /* another operator, perhaps */
    default: return edges[below(random, ISN_COUNT_OF(edges))];
    }
}

static void put_awkward_float(test_random *random, uint8_t *place) {
    static const float edges[] = {0,      -1,     NAN,   INFINITY, -INFINITY, FLT_MAX, FLT_MIN,
                                  1e-42F, 1e-20F, 1e-9F, 1e-5F,    3e4F,      5e9F,    1e20F};
    memcpy(place, &edges[below(random, ISN_COUNT_OF(edges))], sizeof(float));
}

static size_t pick_place(test_random *random, size_t size) {
    const size_t place = below(random, ISN_MIN(size, (size_t)FRAMING_BYTES));
    return random_one_in(random, 2) ? place : size - 1 - place;
}

/* Offsets are multiples of 4, so other small words are likely dimensions, indices or options. */
static void damage_flatbuffer(test_random *random, uint8_t *data, size_t size) {
    for (int try = 0; try < TRIES; try++) {
        uint8_t *place = data + pick_place(random, size - 3) / 4 * 4;
        int32_t word;
        float real;
        memcpy(&word, place, sizeof word);
        memcpy(&real, place, sizeof real);
        if (word > -SMALL && word < SMALL && (word % 4 || word == 0 || random_one_in(random, 6))) {
            word = (int32_t)awkward_integer(random, word);
            memcpy(place, &word, sizeof word);
        } else if (real > 1e-6F && real < 8 && random_one_in(random, 3)) {
            put_awkward_float(random, place);
        } else if (word > 0 && word % (1 << 16) == 0) { /* a type or a flag, before its padding */
            place[place[3] ? 3 : 2] = (uint8_t)below(random, 20);
        } else {
            continue;
        }
        return;
    }
}

/* One field of a protobuf message. Its value lies in [value, end), after any length. */
typedef struct field {
    size_t begin, length, value, end;
    int key, wire;
    int parent; /* -1 at the top */
} field;

typedef struct tree {
    uint8_t *data;
    size_t size, capacity;
    field fields[MAX_FIELDS];
    int count;
} tree;

static bool read_varint(const uint8_t *data, size_t *at, size_t end, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && *at < end; shift += 7) {
        *value |= (uint64_t)(data[*at] & 127) << shift;
        if (data[(*at)++] < 128)
            return true;
    }
    return false;
}

static size_t write_varint(uint8_t *bytes, uint64_t value) {
    size_t count = 0;
    for (; value >= 128; value >>= 7)
        bytes[count++] = (uint8_t)(value | 128);
    bytes[count] = (uint8_t)value;
    return count + 1;
}

/* Bytes that do not parse as a message are a leaf. */
static bool parse(tree *file, size_t at, size_t end, int parent, int depth) {
    while (at < end && file->count < MAX_FIELDS) {
        field found = {.begin = at, .parent = parent};
        uint64_t key;
        uint64_t length = 0;
        if (!read_varint(file->data, &at, end, &key) || key < 8 || key > 255)
            return false;
        found.key = (int)key;
        found.wire = (int)(key & 7);
        found.length = found.value = at;
        if (found.wire == WIRE_FIXED32 || found.wire == WIRE_FIXED64)
            length = found.wire == WIRE_FIXED32 ? 4 : 8;
        else if ((found.wire & ~WIRE_BYTES) || !read_varint(file->data, &at, end, &length))
            return false;
        if (found.wire == WIRE_VARINT)
            length = 0;
        else
            found.value = at;
        if (length > end - at)
            return false;
        found.end = at += (size_t)length;
        const int index = file->count++;
        file->fields[index] = found;
        if (found.wire == WIRE_BYTES && depth < MAX_DEPTH &&
            !parse(file, found.value, found.end, index, depth + 1))
            file->count = index + 1;
    }
    return true;
}

static void replace(tree *file, size_t begin, size_t end, const uint8_t *bytes, size_t count) {
    memmove(file->data + begin + count, file->data + end, file->size - end);
    memcpy(file->data + begin, bytes, count);
    file->size += count - (end - begin);
}

/* Replaces [begin, end) inside the field `parent`, and mends the lengths around it. */
static void splice(tree *file, int parent, size_t begin, size_t end, const uint8_t *bytes,
                   size_t count) {
    uint8_t copy[MAX_SPLICE_BYTES];
    const size_t old_size = file->size;
    if (count > sizeof copy ||
        old_size + count + (size_t)MAX_DEPTH * MAX_VARINT_BYTES > file->capacity)
        return;
    replace(file, begin, end, memcpy(copy, bytes, count), count);
    for (; parent >= 0; parent = file->fields[parent].parent) {
        const field *around = &file->fields[parent];
        count = write_varint(copy, around->end - around->value + file->size - old_size);
        replace(file, around->length, around->value, copy, count);
    }
}

/* Fields of earlier files, such as operators' names, attributes and whole nodes. */
static struct donor {
    int kind;
    size_t size;
    uint8_t bytes[MAX_SPLICE_BYTES / 4];
} donors[DONORS];

static int kind_of(const tree *file, const field *own) {
    return own->key << 8 | (own->parent < 0 ? 0 : file->fields[own->parent].key);
}

/* Keeps a field for later files, and puts one of its kind from an earlier file over or beside it.
 */
static void exchange(test_random *random, tree *file, const field *own) {
    const size_t first = below(random, DONORS);
    struct donor kept = {kind_of(file, own), own->end - own->begin};
    if (kept.size > sizeof kept.bytes)
        return;
    memcpy(kept.bytes, file->data + own->begin, kept.size);
    for (size_t i = 0; i < DONORS; i++) {
        const struct donor *found = &donors[(first + i) % DONORS];
        if (found->kind != kept.kind)
            continue;
        const size_t end = random_one_in(random, 3) ? own->begin : own->end;
        splice(file, own->parent, own->begin, end, found->bytes, found->size);
        break;
    }
    donors[below(random, DONORS)] = kept;
}

static void damage_field(test_random *random, tree *file) {
    const field *own = &file->fields[below(random, (size_t)file->count)];
    const field *other = &file->fields[below(random, (size_t)file->count)];
    if (random_one_in(random, 3)) {
        exchange(random, file, own);
        return;
    }
    for (int try = 0; try < TRIES && own->wire == WIRE_BYTES && (own->end - own->value) % 4; try++)
        own = random_one_in(random, 8) ? own : &file->fields[below(random, (size_t)file->count)];
    uint8_t *value = file->data + own->value;
    const size_t length = own->end - own->value;
    if (random_one_in(random, 4)) { /* drop it, repeat it, or put another in its place */
        const field *put = random_one_in(random, 2) ? own : other;
        const size_t end = put == own && random_one_in(random, 2) ? own->begin : own->end;
        const size_t count = put == own && end == own->end ? 0 : put->end - put->begin;
        splice(file, own->parent, own->begin, end, file->data + put->begin, count);
    } else if (own->wire == WIRE_VARINT) {
        uint8_t bytes[MAX_VARINT_BYTES];
        const size_t count = write_varint(bytes, (uint64_t)awkward_integer(random, *value));
        splice(file, own->parent, own->value, own->end, bytes, count);
    } else if (length >= 8 && length % 8 == 0 && random_one_in(random, 2)) {
        uint8_t *place = value + below(random, length / 8) * 8;
        memcpy(place, &(int64_t){awkward_integer(random, *place)}, sizeof(int64_t));
    } else if (length >= 4 && length % 4 == 0) {
        put_awkward_float(random, value + below(random, length / 4) * 4);
    } else if (length > 0) {
        value[length - 1] = (uint8_t)random_int(random, '0', '4'); /* another operand's name */
    }
}

size_t fuzz_damage_structure(test_random *random, uint8_t *data, size_t size, size_t capacity) {
    if (size < sizeof(int64_t))
        return size;
    if (isn_tflite_recognizes(&(isn_source){data, size})) {
        damage_flatbuffer(random, data, size);
        return size;
    }
    static tree file;
    file.data = data;
    file.size = size;
    file.capacity = capacity;
    file.count = 0;
    if (parse(&file, 0, size, -1, 0))
        damage_field(random, &file);
    else
        data[pick_place(random, size)] = (uint8_t)random_int(random, ' ', '~');
    return file.size;
}

size_t fuzz_damage_blindly(test_random *random, uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    if (random_one_in(random, 4))
        return random_one_in(random, 2) ? below(random, size) : pick_place(random, size);
    for (int count = random_int(random, 1, 8); count > 0; count--)
        data[pick_place(random, size)] ^= (uint8_t)random_int(random, 1, 255);
    return size;
}
