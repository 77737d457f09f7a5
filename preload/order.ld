/* Written by scripts/order-functions. A name that matches nothing does no harm. */

/* Any program */
*(.text.__gmon_start__ .text.add .text.add_padded .text.adopt .text.apart_profile_place
  .text.arch_call_saving_vectors .text.arena_claim .text.arena_copy .text.arena_populate
  .text.at_quick_exit .text.attachment_loaded_us .text.beneath_streams_start .text.bind
  .text.calls_under_way .text.catalog_find .text.check_for_go .text.check_missed
  .text.clock_follow_namespace .text.clock_from_ns .text.clock_moment_ns .text.clock_now
  .text.clock_refine .text.clock_start .text.clock_to_ns .text.commit_ahead
  .text.conditions_check_filters .text.conditions_obstacle .text.confine_allows_extras
  .text.consider .text.continues_first .text.crowd_count_entry .text.crowd_visit
  .text.descriptor_turn_run .text.descriptor_turn_try .text.descriptor_turns_forget
  .text.descriptors_check_all .text.dl_iterate_phdr .text.elf_address .text.elf_dynamic_address
  .text.elf_find_next .text.elf_gnu_hash .text.elf_in_libc .text.elf_libc .text.elf_lookup
  .text.elf_self .text.elf_symbols_init .text.end_key_take .text.end_key_watch .text.end_process
  .text.end_with_process .text.ending_at_process_end .text.ending_finish .text.ending_prepare
  .text.enter .text.environment_arguments .text.environment_current .text.environment_executable
  .text.environment_first_word .text.environment_is_withdrawn .text.environment_program
  .text.exit_table_print .text.file_number_after .text.file_read .text.find_relocations.*
  .text.first_seat .text.fork_fence_enter .text.fork_fence_leave .text.fork_handlers_register
  .text.function_default_rule .text.function_keep_headroom .text.function_may_matter .text.gap_for
  .text.gap_note .text.gate_set_detour .text.guard_lower .text.guard_raise .text.history_start
  .text.hook_loader_was_called .text.hook_slot .text.hook_start .text.identity_age_ns
  .text.identity_pid_namespace .text.in_libc .text.inheritance_start .text.inside_apply_fresh
  .text.inside_start .text.intern .text.intern_object .text.intern_section .text.intern_string
  .text.is_among .text.is_off .text.join_file .text.kernel_call .text.lane_adopt_waiting
  .text.lane_end_all .text.lane_for_each .text.lane_forget_all .text.lane_grow_frames .text.lane_own
  .text.lane_pool_take .text.lane_process .text.lane_publish_frames .text.lane_use
  .text.last_flush_await .text.launches_note_joined .text.launches_recent .text.launches_seated
  .text.learn_last_permanent .text.library_keeps_its_calls .text.linked_number .text.log_line
  .text.make_own .text.map_entered .text.matches .text.memcmp .text.memmove .text.module_describe
  .text.module_entry .text.modules_grew .text.modules_note_startup .text.modules_visit
  .text.next_resolve .text.next_resolve_imports .text.next_seat .text.note_allocator
  .text.on_program_exit .text.open_doors .text.open_gate .text.outlets_read
  .text.own_faults_leave_out .text.patch_finish .text.pattern_next .text.process_is_first
  .text.process_is_listed .text.process_set_state .text.process_start .text.pthread_key_create
  .text.python_start .text.quantity_is_space .text.quantity_is_word .text.rank_find
  .text.read_digits .text.read_list .text.read_number .text.read_pair .text.read_path
  .text.read_start .text.read_status .text.read_task_file .text.read_totals .text.recent_launch
  .text.recheck_budget_has_run_out .text.recheck_budget_has_run_out_here .text.record_index_reset
  .text.regrow .text.run_finishers .text.runtime_owns_memory .text.runtime_publish
  .text.runtime_ready .text.sampler_end_process .text.sampler_start .text.samples_start
  .text.scope_own .text.selection_start .text.set_stream .text.set_value .text.settings_parse
  .text.settings_set .text.settings_variable .text.side_stack_call_blocked .text.site_module_loaded
  .text.slot_copies_apply .text.slots_hook_fresh .text.stacks_start .text.start .text.startup.*
  .text.store_claim .text.store_hold .text.store_join .text.store_read_header .text.strchr
  .text.strcmp .text.strcspn .text.stream_tables_replace .text.strlen .text.strncmp .text.strnlen
  .text.strrchr .text.strstr .text.take .text.take_reading .text.takeover_note_state
  .text.text_append .text.text_format .text.text_vformat .text.thread_add .text.thread_end
  .text.thread_read_name .text.thread_start_totals .text.throttling_read .text.thunk_static_used
  .text.timeline_start .text.title_command .text.title_refresh .text.title_start .text.totals_read
  .text.totals_read_earlier .text.totals_read_files .text.totals_start .text.unmatched_note
  .text.visit_locked .text.window_address_share .text.window_advise .text.window_open)

/* One that starts another by vfork */
*(.text._exit .text.absolute_is_plain .text.absolute_name .text.activate_records .text.add_child
  .text.add_fate .text.add_histogram .text.add_module .text.admits .text.ancestry_of .text.anchored
  .text.arena_once .text.ask_loader .text.budget_stops_counting .text.burst_note_record
  .text.can_read .text.catalog_group_name .text.cells_make_room .text.change_action
  .text.check_time_begin .text.check_time_end .text.choice_selects .text.claim_block
  .text.close_frame .text.close_second .text.confine_lets_join .text.copy_out .text.cursor_can_read
  .text.cursor_pointer .text.cursor_sleb .text.cursor_take .text.cursor_uleb .text.decide
  .text.descriptor_call_begin .text.descriptor_call_end .text.duration_add
  .text.duration_add_success .text.duration_choose_record .text.effects_before .text.elf_first_next
  .text.end_with_effects .text.examine .text.execute .text.execve .text.fate_effects_after
  .text.fate_effects_before .text.find .text.find_library .text.find_place .text.find_segments
  .text.find_territory .text.fold_add .text.fold_cells .text.fold_into .text.fold_light_total
  .text.fold_weigh .text.fork_copy_enter .text.frames_close .text.frames_find .text.free
  .text.function_is_selected .text.gate_set_mode .text.grow .text.hash_of .text.history_catch_up
  .text.history_touch .text.image_examine .text.inheritance_is_whole .text.inheritance_library
  .text.intern_node .text.intern_op .text.intern_place .text.intern_text .text.join.*
  .text.knows_loader .text.lane_acquire .text.lane_bin_waiting .text.lane_borrow
  .text.lane_close_inherited .text.lane_is_over .text.lane_start_own .text.launch_call
  .text.launch_general .text.launches_add .text.learn_from .text.learn_rule_into
  .text.library_code_is_module .text.list_chain .text.locate .text.make_call .text.make_detailed
  .text.make_sibling .text.make_variant .text.malloc .text.mapping_text .text.marks_activate
  .text.marks_reset .text.memory_of_images .text.memset .text.name_of_text .text.names_lock
  .text.next_item .text.node_for .text.node_for_record .text.node_identity .text.obstacle_find
  .text.op_describe .text.op_is_listed .text.op_ref .text.open_file .text.open_program
  .text.own_faults_forget .text.own_faults_measure .text.ownership_of .text.page_is_readable
  .text.path_name .text.paths_name .text.pattern_list_matches .text.place_of .text.preempted_us.*
  .text.probe_enter .text.probe_enter_through .text.probe_leave .text.process_borrowing_child
  .text.process_effects_before .text.process_forked .text.program_of .text.put_folder
  .text.read_record .text.read_term .text.readable_bytes .text.readable_doubt .text.readable_string
  .text.realloc .text.recheck_budget_spend .text.record_claim .text.record_enlist .text.record_for
  .text.record_index_add .text.record_index_make_room .text.record_locks_descriptor
  .text.record_make .text.record_make_named .text.record_make_on_file
  .text.record_make_where_it_fits .text.record_variant .text.recorded_free .text.recorded_malloc.*
  .text.relay_handler .text.remember_if_ours .text.resolve .text.result_decode .text.row_at_entry
  .text.row_find .text.sampler_forked .text.sampler_keep_signal .text.settings_select .text.settle
  .text.shared_marks_find .text.shared_marks_hold .text.shared_probe_enter .text.shared_probe_leave
  .text.side_stack_call .text.sigaction .text.site_intern .text.site_is_named .text.site_module
  .text.sources_activate_all .text.sources_move_mark .text.sources_note_open .text.sources_read
  .text.sources_total .text.stat64 .text.step_learn .text.store_room_allows .text.subject_file
  .text.subject_find .text.table_find .text.take_room .text.take_row .text.take_rule .text.text_add
  .text.through_find .text.through_find_known .text.through_site .text.timer_signal_was_displaced
  .text.totals_preempted_us .text.unlikely.through_free .text.unlikely.through_malloc
  .text.unloading_allow .text.unloading_forked .text.unloading_hold
  .text.unwind_lasting_page_is_readable .text.unwind_probe_page .text.wait3 .text.walk_known
  .text.wrap_begin .text.wrap_end .text.wrap_general .text.wrap_prepare .text.wrap_vfork_begin
  .text.wrap_vfork_end .text.wrapper_names_match_module .text.write_cells .text.write_second)

/* By fork */
*(.text.arena_claim_dense .text.ask_identity .text.ask_kernel .text.before_fork .text.before_losing
  .text.check .text.close .text.confirm_open .text.descriptor_call_is_open
  .text.descriptor_calls_are_under_way .text.descriptor_load .text.descriptor_lookup
  .text.descriptor_races_begin_fork .text.descriptor_races_begin_replacing
  .text.descriptor_races_end_replacing .text.descriptor_races_enter_child
  .text.descriptor_races_is_contested .text.descriptor_store .text.descriptors_add
  .text.descriptors_copy .text.descriptors_enter .text.descriptors_forget .text.descriptors_is_fifo
  .text.descriptors_known .text.descriptors_let_go .text.descriptors_name
  .text.descriptors_needs_last_check .text.descriptors_note_status .text.descriptors_peek
  .text.descriptors_resolve .text.descriptors_set .text.dup2 .text.enter_generally
  .text.enter_unusually .text.fflush .text.file_effects_after .text.file_effects_before
  .text.fold_light_cells .text.fork .text.fork_copy_drop .text.fork_copy_take
  .text.fork_handlers_begin_call .text.fork_handlers_enter_child .text.frame_pointer_at
  .text.getpeername .text.getpwuid .text.image_learn_loader .text.ioctl .text.last_flush_check
  .text.learn_for_children .text.may_send_to_address .text.name_has_prefix .text.note_opened
  .text.note_success .text.obstacle_learn_loader .text.on_close .text.on_read .text.on_seek
  .text.on_stat .text.open .text.paths_is_literal .text.process_effects_after .text.read_link
  .text.recheck_budget_take_for_new_file .text.runtime_forked .text.site_of_long_chain .text.stat
  .text.subject_descriptor .text.subject_note_open .text.take_back_if_late .text.thread_read_totals
  .text.waitpid .text.watch)

/* By a search of PATH */
*(.text.__cxa_atexit .text.check_executable .text.ending_is_reporter .text.execvp .text.image_search
  .text.image_search_bytes)

/* One that reads and writes */
*(.text.__getdelim .text.access .text.calloc .text.fclose .text.fflush_unlocked
  .text.file_effects_note_exit .text.fopen .text.fwrite_unlocked .text.getdelim .text.on_write
  .text.reallocarray .text.recorded_calloc.* .text.recorded_realloc.* .text.recorded_reallocarray
  .text.run_exit_handler .text.statfs .text.subject_stream .text.unlikely.through_calloc
  .text.unlikely.through_realloc .text.write_once.*)

/* One that lists files */
*(.text.closedir .text.getgrgid .text.getxattr .text.is_stderr .text.lgetxattr .text.opendir
  .text.readdir .text.readlink .text.statx .text.stderr_keep .text.subject_folder_descriptor)

/* One that begins a run and ends it */
*(.text.add_after_spaces .text.add_call .text.add_counts .text.add_damage .text.add_details
  .text.add_lane .text.add_line.* .text.add_part .text.add_process .text.add_subject .text.add_time
  .text.add_to_table .text.add_to_thread .text.add_unsampled .text.add_without_platform
  .text.alike_add_to_rows .text.alike_find .text.allocator_find .text.apart_map .text.applies.*
  .text.beneath_add .text.breakdown_add_code .text.breakdown_settle .text.build
  .text.calibrate_probe .text.call_enters_mpi .text.call_is_idle .text.calls_add_lane
  .text.calls_add_spills .text.choose .text.code_stand_in .text.conditions_trusted_filters
  .text.contended_lock_find .text.counts_add .text.cpu_find_hot_code .text.cpu_find_major_faults
  .text.cpu_find_queueing .text.cpu_find_throttling .text.create_file .text.create_profile
  .text.deadlock_find .text.decode_call .text.decode_call_saving .text.decode_is_selected
  .text.decode_module .text.decode_node .text.decode_once .text.decode_site .text.decode_slot
  .text.decode_stack .text.decode_text .text.demangle .text.demangle_stem_bytes
  .text.dimensions_key_of .text.dimensions_narrow .text.drop_columns .text.duration_of
  .text.engine_add .text.engine_finish .text.environment_add .text.error_storm_find
  .text.events_add_lane .text.expand .text.figure_bytes .text.figure_count .text.figure_duration
  .text.figure_error .text.figure_share .text.file_absolute .text.file_write .text.fill_header
  .text.find_allocator .text.find_hot_code .text.find_slow_call .text.find_small_io
  .text.finding_all_counts .text.finding_returned_ns .text.finding_working_ns .text.findings_draw
  .text.first_screen_print .text.fit_any .text.fit_ends .text.fit_start .text.fit_width
  .text.gaps_add_folded .text.gaps_add_mapped .text.gaps_add_profile .text.gaps_finish .text.get_row
  .text.give_pid .text.goes_on_as .text.gravity .text.grid_cell .text.grid_end_row
  .text.grid_is_plain .text.grid_line .text.grid_pass .text.grid_screen_width
  .text.grid_set_screen_width .text.heap_counts_add .text.heap_find_churn .text.heap_find_leak
  .text.heap_find_peak .text.holdings_lead .text.identity_clock_offset_ns
  .text.identity_describe_host .text.identity_epoch_ns .text.is_busy.* .text.is_graver
  .text.is_longer .text.is_mpi .text.is_newer .text.is_slower .text.is_worth_more .text.judge_call
  .text.label_kind .text.label_line .text.leaves_bytes_to_kernel .text.library_code_is_name
  .text.light_sums_read .text.lineage_first_part .text.lineage_join_parts .text.lineage_trace
  .text.list_add .text.list_add_new .text.list_sort .text.make_code .text.make_node .text.make_op
  .text.make_place .text.make_site .text.make_text .text.map_find .text.map_get .text.map_new
  .text.map_reserve .text.mapped_list_add .text.mapped_list_remove .text.memchr .text.merge_sort
  .text.names_demangled .text.names_format .text.names_frame .text.names_frame_at
  .text.names_frame_source .text.names_resolve .text.names_set_symbol .text.names_string
  .text.names_text .text.new_header .text.node_by_meaning .text.note_problem
  .text.open_frames_measure .text.open_frames_of .text.outcome_name .text.outlets_decide
  .text.overhead_add_calls .text.overhead_add_profile .text.overhead_add_samples
  .text.pauses_add_profile .text.pauses_of_lane .text.percentile_between.* .text.phrase_call
  .text.phrase_code .text.phrase_code_name .text.phrase_function .text.phrase_gap .text.phrase_group
  .text.phrase_is_openmp .text.pieces_choose_span .text.pool_take .text.print .text.print_entry
  .text.print_fitted .text.print_gaps .text.print_if_it_fits .text.print_on_own_stack
  .text.print_remedy .text.print_screen .text.print_worker_pools .text.probe.* .text.processes_find
  .text.queueing_take_from_calls .text.ranks_find_straggler .text.read_section .text.reader_at
  .text.reader_entry .text.reader_open .text.reader_span .text.reader_text .text.reader_visit
  .text.readers_add_process .text.readers_add_profile .text.readers_announce_lanes
  .text.readers_find_sections .text.rehearse .text.report_gap .text.report_start .text.row_add_bin
  .text.row_percentile .text.rows_add .text.rows_are_too_light_to_name .text.rows_enclosing_call
  .text.samples_add_lane .text.sandbox_host_name .text.sandbox_own_file
  .text.sandbox_rename_to_vacant .text.screen_all_calls .text.screen_beneath .text.screen_cast
  .text.screen_count .text.screen_findings .text.screen_footer .text.screen_frames .text.screen_gaps
  .text.screen_heading .text.screen_heap .text.screen_missing_names .text.screen_most
  .text.screen_most_or_usual .text.screen_ranks .text.screen_scope_averages .text.screen_slowest
  .text.screen_space .text.screen_text .text.screen_threadless .text.screen_threads
  .text.screen_time .text.screen_timing_note .text.screen_title .text.screen_unfinished
  .text.slow_call_find .text.slowest_add_frames .text.slowest_add_lane .text.slowest_decode
  .text.slowest_runnable_ns .text.small_io_find .text.span_interval .text.span_round
  .text.stall_find .text.stalls_add_lane .text.stand_in_place .text.stderr_find .text.stderr_reopen
  .text.stem_size .text.step .text.store_create .text.store_default_folder
  .text.store_disk_placement_of_empty .text.store_file_close .text.store_file_draft
  .text.store_file_folder .text.store_file_publish .text.store_path .text.store_path_hash
  .text.store_room_of .text.store_room_share .text.store_ticket .text.store_tidy
  .text.store_tidy_mark .text.strspn .text.stuck_find .text.summary_print .text.symbol_table_resolve
  .text.table_add .text.table_finish .text.table_merge_errors .text.take_cell .text.takes_longer
  .text.text_duration .text.text_escaped .text.text_put_digits .text.text_repeat
  .text.threads_add_to_group .text.threads_are_crowded .text.threads_find
  .text.threads_finish_groups .text.unfinished_add_process .text.unlikely.reach_towards
  .text.unlikely.window_reach .text.unlikely.window_reach_all .text.user_frame_place
  .text.user_frame_skips_module .text.width_with .text.word_of .text.worker_pools_add
  .text.worst_hit .text.wrap_line)
