/* dwfl_module_addrinfo() reads the whole table for each address. Sorting the table would cost as
 * much as a hundred of those, and the first screen asks for a dozen. So the symbols are only dealt
 * into buckets, where they lie, and no name is read until it is wanted. */
#include "cli/model/debug/symbol_index.h"

#include <string.h>

enum { SYMBOLS_PER_BUCKET = 2 };

/* The table in its file's mapping, if all `count` symbols come from one such table. */
static const GElf_Sym *table_in_place(struct symbol_index *index, size_t count)
{
    Elf *elf, *last_elf;
    GElf_Sym symbol;
    GElf_Addr address;
    GElf_Ehdr file;
    if (!dwfl_module_getsym_info(index->module, 1, &symbol, &address, NULL, &elf, &index->bias) ||
        !dwfl_module_getsym_info(index->module, (int)count - 1, &symbol, &address, NULL, &last_elf,
                                 NULL) ||
        elf != last_elf || !gelf_getehdr(elf, &file) || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_type == ET_REL)
        return NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_type == ELF_T_SYM && data->d_size == count * sizeof symbol)
            return data->d_buf;
    }
    return NULL;
}

/* Such as Fedora's, which are partly in a compressed section of their own. */
static const GElf_Sym *copy_table(struct symbol_index *index, struct pool *pool, size_t count)
{
    GElf_Sym *symbols = pool_take(pool, count * sizeof *symbols);
    for (size_t i = 1; i < count; i++) {
        GElf_Addr address;
        if (dwfl_module_getsym_info(index->module, (int)i, &symbols[i], &address, NULL, NULL, NULL))
            symbols[i].st_value = address;
        else
            symbols[i].st_size = 0;
    }
    index->bias = 0;
    return symbols;
}

static bool holds_addresses(const GElf_Sym *symbol)
{
    return symbol->st_name && symbol->st_size && symbol->st_shndx != SHN_UNDEF &&
           GELF_ST_TYPE(symbol->st_info) != STT_TLS;
}

static void size_buckets(struct symbol_index *index, size_t count)
{
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (const GElf_Sym *symbol = index->symbols + 1; symbol < index->symbols + count; symbol++) {
        if (holds_addresses(symbol)) {
            lowest = symbol->st_value < lowest ? symbol->st_value : lowest;
            highest = symbol->st_value > highest ? symbol->st_value : highest;
        }
    }
    if (lowest > highest)
        return;
    while ((highest - lowest) >> index->shift > count / SYMBOLS_PER_BUCKET)
        index->shift++;
    index->lowest = lowest;
    index->bucket_count = ((highest - lowest) >> index->shift) + 1;
}

void symbol_index_start(struct symbol_index *index, struct pool *pool, Dwfl_Module *module)
{
    *index = (struct symbol_index){.module = module};
    int found = module ? dwfl_module_getsymtab(module) : 0;
    if (found <= 1)
        return;
    size_t count = (size_t)found;
    index->symbols = table_in_place(index, count) ?: copy_table(index, pool, count);
    size_buckets(index, count);
    index->firsts = pool_take(pool, index->bucket_count * sizeof *index->firsts);
    index->nexts = pool_take(pool, count * sizeof *index->nexts);
    for (uint32_t i = 1; i < count; i++) {
        /* The file may have been written to since. */
        uint64_t bucket = (index->symbols[i].st_value - index->lowest) >> index->shift;
        if (bucket < index->bucket_count && holds_addresses(&index->symbols[i])) {
            index->nexts[i] = index->firsts[bucket];
            index->firsts[bucket] = i;
        }
    }
}

static const char *name_of(const struct symbol_index *index, uint32_t number)
{
    GElf_Sym symbol;
    GElf_Addr address;
    return dwfl_module_getsym_info(index->module, (int)number, &symbol, &address, NULL, NULL, NULL)
               ?: "";
}

static bool is_better(const struct symbol_index *index, uint32_t number, uint32_t best)
{
    uint64_t start = index->symbols[number].st_value, best_start = index->symbols[best].st_value;
    if (start != best_start)
        return start > best_start;
    /* Of aliases, the one that people write: free, not __libc_free or cfree. */
    const char *name = name_of(index, number), *best_name = name_of(index, best);
    size_t underscores = strspn(name, "_"), best_underscores = strspn(best_name, "_");
    return underscores != best_underscores ? underscores < best_underscores
                                           : strcspn(name, "@") < strcspn(best_name, "@");
}

const char *symbol_index_find(const struct symbol_index *index, uint64_t address, uint64_t *offset)
{
    uint64_t value = address - index->bias;
    if (!index->bucket_count || value < index->lowest)
        return NULL;
    uint64_t own = (value - index->lowest) >> index->shift;
    uint32_t best = 0;
    for (size_t bucket = own < index->bucket_count ? own + 1 : index->bucket_count;
         !best && bucket--;) {
        for (uint32_t i = index->firsts[bucket]; i; i = index->nexts[i]) {
            if (index->symbols[i].st_value <= value && (!best || is_better(index, i, best)))
                best = i;
        }
    }
    *offset = value - index->symbols[best].st_value;
    const char *name = best && *offset < index->symbols[best].st_size ? name_of(index, best) : "";
    return *name ? name : NULL;
}
