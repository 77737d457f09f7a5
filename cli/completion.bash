# shellcheck shell=bash
# Completion for cprof. Commands, flags, dimensions and keys come from cprof itself, so they cannot
# go out of date.

# One column of the profiles on the line, or of the newest: KEY, then options for the report.
# A C++ name ends before its arguments, where patterns still match it.
_cprof_column() {
    local key=$1 i profiles=()
    shift
    for ((i = 2; i < ${#words[@]}; i++)); do
        [[ $i != "$cword" && ${words[i - 1]} != @(-o|--output) && -e ${words[i]} &&
            (${words[i]} == *.cprof || -d ${words[i]}) ]] && profiles+=("${words[i]}")
    done
    DEBUGINFOD_URLS='' "${words[0]}" report --format json "$@" -- "${profiles[@]}" 2>/dev/null |
        sed -nE '/^"rows"/,/^"run"/ s/^(\{|.*,)"'"$key"'":("([^"\\]+)"|([0-9]+))[,}].*/\3\4/p' |
        if [[ $key == name ]]; then sed -E 's/(.)[(<].*/\1/'; else cat; fi
}

# Keys before the =, and the profile's own values after it.
_cprof_where() {
    local key=${cur%%[!a-z0-9_]*} by=()
    if [[ $cur != *=* ]]; then
        _cprof_offer "$cur" "$("${words[0]}" report --where help | sed 's/$/=/')"
        compopt -o nospace 2>/dev/null
        return
    fi
    [[ $key == @(name|class|kind|symbol) ]] || by=(--per "$key")
    _cprof_offer "${cur#*=}" "$(_cprof_column "$key" "${by[@]}")"
}

_cprof_lines() {
    printf '%s\n' "$@"
}

_cprof_values() {
    case ${1/attach/run}:$2 in
    run:--cpu) _cprof_lines on off ;;
    *:--budget) _cprof_lines 1% 2% 5% off ;;
    *:--timing) _cprof_lines all sampled off ;;
    run:--trace | run:-t | run:--only | run:--skip | list:*) "$3" list | awk '{ print $1; print $2 }' ;;
    *:--only | *:--skip) _cprof_column name && _cprof_column kind | grep ^@ ;;
    *:--by | *:-b | *:--per) "$3" report --by help ;;
    top:--sort | top:-s) _cprof_lines total self calls errors bytes p50 p99 max name ;;
    *:--sort | *:-s) "$3" report --sort help | sed 's/_ns$//' ;;
    *:--value) _cprof_lines time calls bytes samples peak live blocks temporary ;;
    export:--format | export:-f) _cprof_lines pprof perfetto chrome folded html prometheus ;;
    diff:--format | diff:-f) _cprof_lines table json markdown html ;;
    *:--format | *:-f) _cprof_lines table json csv ;;
    esac
}

# Offers the words that start as the current one does after its last comma. Those from a profile
# are users' text, which compgen -W would run: they come one to a line, and are quoted.
_cprof_offer() {
    local current=$1 head='' word
    [[ $current == *,* ]] && head=${current%,*},
    COMPREPLY=()
    while IFS= read -r word; do
        [[ $word && $word == "${current##*,}"* ]] || continue
        printf -v word %q "$word"
        COMPREPLY+=("$head$word")
    done <<<"$2"
}

_cprof_takes_value() {
    [[ $1 =~ ^-[a-z-]+$ ]] && grep -qE -- "^  ($1, --[a-z-]+|(-., |    )$1) [^ ]" <<<"$2"
}

# shellcheck disable=SC2034 # _init_completion sets all four
_cprof() {
    local cur prev words cword
    _init_completion -s || return
    local cprof=${words[0]} command=${words[1]} help i
    if ((cword == 1)); then
        _cprof_offer "$cur" "$("$cprof" --help | awk '/^  [a-z]/ { print $1 }' && _cprof_lines --help --version)"
        return
    fi
    help=$("$cprof" help "$command" 2>/dev/null) || return

    # The traced command has a completion of its own.
    for ((i = 2; i <= COMP_CWORD; i++)); do
        [[ $command == run ]] || break
        if [[ ${COMP_WORDS[i - 1]} == -- ]] || { [[ ${COMP_WORDS[i]} != [-=:@]* &&
            ${COMP_WORDS[i - 1]} != [=:@] ]] && ! _cprof_takes_value "${COMP_WORDS[i - 1]}" "$help"; }; then
            _command_offset "$i"
            return
        fi
    done

    if [[ $prev == @(--where|-w) ]]; then
        _cprof_where
    elif [[ $prev == -* ]] && _cprof_takes_value "$prev" "$help"; then
        _cprof_offer "$cur" "$(_cprof_values "$command" "$prev" "$cprof")"
        ((${#COMPREPLY[@]})) || _filedir
    elif [[ $cur == -* ]]; then
        _cprof_offer "$cur" "$(sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help")"
    elif [[ $command == attach ]]; then
        _pids
    elif [[ $command == list ]]; then
        _cprof_offer "$cur" "$(_cprof_values list --only "$cprof")"
    else
        _filedir cprof
    fi
}

complete -F _cprof cprof
