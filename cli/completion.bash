# shellcheck shell=bash
# Completion for cprof. Commands and flags come from its --help, so they cannot go out of date.

_cprof_values() {
    case $1:$2 in
    *:--timing) echo all sampled off ;;
    *:--trace | run:-t | *:--only | *:--skip) "$3" list | awk '{ print $1; print $2 }' | sort -u ;;
    *:--by | *:-b) echo process thread rank library site parent file error lock stack ;;
    *:--sort | *:-s) echo total self calls errors bytes p50 p99 max name ;;
    *:--value) echo time calls bytes ;;
    export:--format | export:-f) echo pprof perfetto chrome folded html ;;
    diff:--format | diff:-f) echo table json ;;
    *:--format | *:-f) echo table json csv ;;
    esac
}

# Offers the words that start as the current one does after its last comma.
_cprof_offer() {
    local current=$1 head=
    [[ $current == *,* ]] && head=${current%,*},
    mapfile -t COMPREPLY < <(compgen -P "$head" -W "$2" -- "${current##*,}")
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
        _cprof_offer "$cur" "--help --version $("$cprof" --help | awk '/^  [a-z]/ { print $1 }')"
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

    if [[ $prev == -* ]] && _cprof_takes_value "$prev" "$help"; then
        _cprof_offer "$cur" "$(_cprof_values "$command" "$prev" "$cprof")"
        ((${#COMPREPLY[@]})) || _filedir
    elif [[ $cur == -* ]]; then
        _cprof_offer "$cur" "$(sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help")"
    elif [[ $command == list ]]; then
        _cprof_offer "$cur" "$(_cprof_values list --only "$cprof")"
    else
        _filedir cprof
    fi
}

complete -F _cprof cprof
