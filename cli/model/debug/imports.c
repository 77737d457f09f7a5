#include "cli/model/debug/imports.h"

#include <gelf.h>
#include <string.h>

#include "cli/model/debug/extents.h"

/* Linkers put the relocations without a symbol first, and a large library has very many. */
static void read_slots(struct imports *imports, struct pool *pool, Elf *elf, Elf_Data *relocations,
                       size_t table)
{
    GElf_Shdr header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    if (!gelf_getshdr(elf_getscn(elf, table), &header))
        return;
    Elf_Data *symbols = elf_getdata(elf_getscn(elf, table), NULL);
    for (size_t i = relocations->d_size / sizeof relocation;
         i-- && gelf_getrela(relocations, (int)i, &relocation);) {
        size_t type = GELF_R_TYPE(relocation.r_info);
        if (type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE)
            break;
        bool is_slot = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
                       type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
        if (is_slot && gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
            symbol.st_shndx == SHN_UNDEF)
            extents_add(&imports->slots, pool, relocation.r_offset, 1,
                        elf_strptr(elf, header.sh_link, symbol.st_name));
    }
}

void imports_read(struct imports *imports, struct pool *pool, Elf *elf)
{
    GElf_Ehdr file;
    GElf_Shdr header;
    imports->is_read = true;
    if (!gelf_getehdr(elf, &file))
        return;
    imports->machine = file.e_machine;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);) {
        bool is_code = header.sh_type == SHT_PROGBITS && header.sh_flags & SHF_EXECINSTR;
        bool is_wanted = header.sh_flags & SHF_ALLOC && (is_code || header.sh_type == SHT_RELA);
        Elf_Data *data = is_wanted ? elf_getdata(at, NULL) : NULL;
        if (data && is_code)
            extents_add(&imports->code, pool, header.sh_addr, data->d_size, data->d_buf);
        else if (data)
            read_slots(imports, pool, elf, data, header.sh_link);
    }
    extents_sort(&imports->code, pool);
    extents_sort(&imports->slots, pool);
}

/* Up to four bytes of code; 0 where there is none. */
static uint32_t code_at(const struct imports *imports, uint64_t address, size_t size)
{
    const struct extent *section = extents_find(&imports->code, address);
    uint32_t bytes = 0;
    if (section && section->size - (address - section->start) >= size)
        memcpy(&bytes, (const char *)section->owner + (address - section->start), size);
    return bytes;
}

/* What the instruction that ends at `end` refers to, by its last four bytes. */
static uint64_t x86_64_operand(const struct imports *imports, uint64_t end)
{
    return end + (uint64_t)(int32_t)code_at(imports, end - 4, 4);
}

static uint64_t x86_64_slot(const struct imports *imports, uint64_t return_address)
{
    enum { CALL = 0xe8, CALL_THROUGH = 0x15ff, JUMP_THROUGH = 0x25ff, BND = 0xf2, TO_R11 = 0xbb41 };
    const uint32_t endbr64 = 0xfa1e0ff3;
    uint64_t target = x86_64_operand(imports, return_address);
    if (code_at(imports, return_address - 6, 2) == CALL_THROUGH)
        return target;
    if (code_at(imports, return_address - 5, 1) != CALL)
        return 0;
    /* Linkers differ in what they put before a PLT entry's jump. */
    target += code_at(imports, target, 4) == endbr64 ? 4 : 0;
    target += code_at(imports, target, 2) == TO_R11 ? 6 : 0;
    target += code_at(imports, target, 1) == BND;
    return code_at(imports, target, 2) == JUMP_THROUGH ? x86_64_operand(imports, target + 6) : 0;
}

/* A PLT entry begins with adrp x16 and ldr x17, [x16, offset]. */
static uint64_t aarch64_slot(const struct imports *imports, uint64_t return_address)
{
    const uint32_t bti_c = 0xd503245f, call = code_at(imports, return_address - 4, 4);
    if ((call & 0xfc000000) != 0x94000000) /* bl */
        return 0;
    uint64_t entry = return_address - 4 + (uint64_t)((int32_t)(call << 6) >> 4);
    entry += code_at(imports, entry, 4) == bti_c ? 4 : 0;
    uint32_t page = code_at(imports, entry, 4), load = code_at(imports, entry + 4, 4);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    int64_t pages = (int64_t)((int32_t)(page << 8) >> 13) * 4 + (page >> 29 & 3);
    return (entry & ~4095UL) + (uint64_t)pages * 4096 + (load >> 10 & 4095) * 8UL;
}

const char *imports_callee(const struct imports *imports, uint64_t return_address)
{
    uint64_t address = imports->machine == EM_X86_64    ? x86_64_slot(imports, return_address)
                       : imports->machine == EM_AARCH64 ? aarch64_slot(imports, return_address)
                                                        : 0;
    const struct extent *slot = address ? extents_find(&imports->slots, address) : NULL;
    return slot ? slot->owner : NULL;
}
