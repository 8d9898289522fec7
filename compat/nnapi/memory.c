#include "memory.h"

#include "compilation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int ANeuralNetworksMemory_createFromFd(size_t size, int protection, int descriptor, size_t offset,
                                       ANeuralNetworksMemory **memory) {
    ISNN_REQUIRE_POINTERS(memory);
    *memory = NULL;
    struct stat file;
    ISNN_REQUIRE_DATA(fstat(descriptor, &file) == 0, "descriptor %d is not open", descriptor);
    ISNN_REQUIRE_DATA(!(protection & ~(PROT_READ | PROT_WRITE)),
                      "memory can only be read and written");
    const uint64_t available = S_ISREG(file.st_mode) ? (uint64_t)file.st_size : PTRDIFF_MAX;
    ISNN_REQUIRE_DATA(size > 0 && offset <= available && size <= available - offset,
                      "descriptor %d does not hold %zu bytes at %zu", descriptor, size, offset);
    const size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *mapping =
        mmap(NULL, lead + size, protection, MAP_SHARED, descriptor, (off_t)(offset - lead));
    ISNN_REQUIRE(mapping != MAP_FAILED, ANEURALNETWORKS_UNMAPPABLE,
                 "descriptor %d cannot be mapped so", descriptor);
    *memory = malloc(sizeof **memory);
    if (!*memory)
        munmap(mapping, lead + size);
    ISNN_REQUIRE_MEMORY(*memory);
    **memory = (ANeuralNetworksMemory){mapping + lead, size, lead, protection, .has_value = true};
    return 0;
}

int ANeuralNetworksMemory_createFromAHardwareBuffer(const void *buffer,
                                                    ANeuralNetworksMemory **memory) {
    if (memory)
        *memory = NULL;
    ISNN_REQUIRE_POINTERS(buffer && memory);
    isnn_log("an AHardwareBuffer is not supported");
    return ANEURALNETWORKS_UNMAPPABLE;
}

int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc *desc,
                                         ANeuralNetworksMemory **memory) {
    if (memory)
        *memory = NULL;
    ISNN_REQUIRE_POINTERS(desc && memory);
    ISNN_REQUIRE_STATE(desc->is_finished, "the memory descriptor is not finished");
    const size_t size = isnn_bytes(desc->type.code, &desc->type.shape);
    ISNN_REQUIRE(size > 0, ANEURALNETWORKS_OP_FAILED, "memory needs its whole shape");
    const size_t role_bytes = desc->role_count * sizeof *desc->roles;
    ANeuralNetworksMemory *made = malloc(sizeof *made + role_bytes);
    void *data;
    if (!made || posix_memalign(&data, ISNN_ALIGNMENT, size) != 0) {
        free(made);
        return ANEURALNETWORKS_OUT_OF_MEMORY;
    }
    *made = (ANeuralNetworksMemory){data, size, 0, PROT_READ | PROT_WRITE, *desc};
    made->desc.roles = memcpy(made + 1, desc->roles, role_bytes);
    made->desc.type.channel_scales = NULL; /* the memory may outlive their model */
    *memory = made;
    return 0;
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory *memory) {
    if (memory && memory->desc.role_count)
        free(memory->data);
    else if (memory)
        munmap(memory->data - memory->lead, memory->lead + memory->size);
    free(memory);
}

static int check_access(const ANeuralNetworksMemory *memory, bool to_write) {
    ISNN_REQUIRE(memory->protection & (to_write ? PROT_WRITE : PROT_READ),
                 ANEURALNETWORKS_UNMAPPABLE, "the memory is not mapped for %s",
                 to_write ? "writing" : "reading");
    return 0;
}

int isnn_memory_region(const ANeuralNetworksMemory *memory, bool to_write, size_t offset,
                       size_t length, void **data) {
    ISNN_REQUIRE_DATA(!memory->desc.role_count,
                      "memory from a descriptor serves only its roles, whole");
    ISNN_REQUIRE_DATA(length > 0 && offset <= memory->size && length <= memory->size - offset,
                      "memory of %zu bytes does not hold %zu at %zu", memory->size, length, offset);
    *data = memory->data + offset;
    return check_access(memory, to_write);
}

static int check_copy(const ANeuralNetworksMemory *source, const ANeuralNetworksMemory *target) {
    ISNN_REQUIRE_DATA(source->has_value, "the memory to copy has no value yet");
    ISNN_REQUIRE_DATA(source->size == target->size, "%zu bytes cannot be copied to %zu",
                      source->size, target->size);
    isonn_shape shape = source->desc.type.shape;
    ISNN_REQUIRE_DATA(!source->desc.role_count || !target->desc.role_count ||
                          (isnn_same_encoding(&source->desc.type, &target->desc.type) &&
                           isnn_merge_shape(&shape, &target->desc.type.shape)),
                      "the memories differ in type or shape");
    ISNN_TRY(check_access(source, false));
    return check_access(target, true);
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory *source,
                               const ANeuralNetworksMemory *target) {
    ISNN_REQUIRE_POINTERS(source && target);
    if (source == target)
        return 0;
    const int result = check_copy(source, target);
    if (!result)
        memmove(target->data, source->data, source->size);
    if (target->desc.role_count)
        ((ANeuralNetworksMemory *)target)->has_value = !result;
    return result;
}

int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc **desc) {
    ISNN_REQUIRE_POINTERS(desc);
    *desc = calloc(1, sizeof **desc);
    ISNN_REQUIRE_MEMORY(*desc);
    (*desc)->type.shape.rank = ISONN_UNKNOWN;
    return 0;
}

void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc *desc) {
    if (desc)
        free(desc->roles);
    free(desc);
}

bool isnn_has_role(const ANeuralNetworksMemoryDesc *desc, isnn_role role) {
    for (size_t i = 0; i < desc->role_count; i++)
        if (desc->roles[i].compilation == role.compilation &&
            desc->roles[i].is_output == role.is_output && desc->roles[i].index == role.index)
            return true;
    return false;
}

static int add_role(ANeuralNetworksMemoryDesc *desc, isnn_role role, float frequency) {
    ISNN_REQUIRE_POINTERS(desc && role.compilation);
    ISNN_REQUIRE_STATE(!desc->is_finished, "a finished memory descriptor cannot change");
    ISNN_REQUIRE_DATA(role.compilation->is_valid, "a role's compilation must be finished");
    const isnn_operand *operand;
    ISNN_TRY(isnn_find_port(role.compilation, role.is_output, role.index, &operand));
    ISNN_REQUIRE_DATA(!isnn_has_role(desc, role), "the memory has that role already");
    ISNN_REQUIRE_DATA(frequency > 0 && frequency <= 1, "a frequency is above 0, and at most 1");
    isnn_type type = operand->type;
    ISNN_REQUIRE_DATA((!desc->role_count || isnn_same_encoding(&type, &desc->type)) &&
                          isnn_merge_shape(&type.shape, &desc->type.shape),
                      "the memory's roles differ in type or shape");
    isnn_role *roles = realloc(desc->roles, (desc->role_count + 1) * sizeof *roles);
    ISNN_REQUIRE_MEMORY(roles);
    roles[desc->role_count] = role;
    *desc = (ANeuralNetworksMemoryDesc){roles, desc->role_count + 1, type};
    return 0;
}

int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc *desc,
                                           const ANeuralNetworksCompilation *compilation,
                                           uint32_t index, float frequency) {
    return add_role(desc, (isnn_role){compilation, false, index}, frequency);
}

int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc *desc,
                                            const ANeuralNetworksCompilation *compilation,
                                            uint32_t index, float frequency) {
    return add_role(desc, (isnn_role){compilation, true, index}, frequency);
}

int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc *desc, uint32_t rank,
                                            const uint32_t *dimensions) {
    ISNN_REQUIRE_POINTERS(desc && (dimensions || rank == 0));
    ISNN_REQUIRE_STATE(!desc->is_finished, "a finished memory descriptor cannot change");
    isonn_shape shape;
    ISNN_TRY(isnn_read_shape(rank, dimensions, &shape));
    ISNN_REQUIRE_DATA(isnn_merge_shape(&desc->type.shape, &shape), "the memory has another shape");
    return 0;
}

int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc *desc) {
    ISNN_REQUIRE_POINTERS(desc);
    ISNN_REQUIRE_STATE(!desc->is_finished, "the memory descriptor is finished already");
    ISNN_REQUIRE_DATA(desc->role_count > 0, "a memory descriptor needs a role");
    desc->is_finished = true;
    return 0;
}
