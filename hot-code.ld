/* What every small call runs, side by side. Where a switch between processes empties the TLB, each page of code that a
   call touches costs it a page walk. `valgrind --tool=callgrind` shows these, and rare-code.ld says how they are spelled. */
SECTIONS {
  .text.every_call : {
    /* The runtime */
    *(.text.*7toolbay4main .text.*6Driver4turn .text.*6Driver7process .text.*13park_internal .text.*12reap_orphans .text.*5Defer4wake)
    *(.text.*12Registration*poll_* .text.*11ScheduledIo4wake .text.*11PollEvented*4pipe* .text.*9TcpStream*Async*poll_*)
    *(.text.*current_thread*8Schedule8schedule* .text.*6Inject*3pop* .text.*3raw8schedule* .text.*4task5waker*)
    *(.text.*3raw4poll*toolbay_gateway*5stdio* .text.*3raw4poll*16serve_connection* .text.*3raw4poll*17receive_on_stream*)
    *(.text.*5tokio7runtime4time* .text.*5tokio4time5sleep*5Sleep*4poll .text.*5Sleep11new_timeout .text.*5Sleep5reset* .text.*10poll_delay)
    *(.text.*NotifiedProject* .text.*14notify_waiters .text.*17NotifyWaitersList*4drop .text.*15register_by_ref)
    *(.text.*12is_cancelled .text.*WaitForCancellationFuture*4poll .text.*8Timespec* .text.*17decode_error_kind*)
    /* Memory and text */
    *(.text.*__rust_alloc .text.*__rust_dealloc .text.mi_malloc .text.mi_free* .text.mi_realloc .text.mi_wmalloc* .text.mi_bin)
    *(.text._mi_malloc_generic .text._mi_page_free_collect .text._mi_page_u* .text._mi_*realloc* .text.mi_option_get* .text.mi_stat_count*)
    *(.text.*11RawVecInner* .text._RNv*_5bytes5bytes*_drop .text._RNv*_5bytes9bytes_mut* .text.*5Bytes9slice_ref .text.*15copy_from_slice)
    *(.text.*8converts9from_utf8 .text.*12trim_matches* .text.*slice6memchr* .text.*6String*9write_str* .text.*10memchr_raw9find_avx2 .text.*avx220validate_utf8*)
    *(.text.*foldhash* .text.*11compress256* .text.*6Sha256*6digest*toolbay_store .text.*14read_ipv4_addr .text.*4itoa*8Unsigned*)
    /* HTTP */
    *(.text.*_8httparse* .text.*6header3map*toolbay_gateway .text.*6header3map*_5hyper .text.*6header4name*10from_bytes)
    *(.text.*6Method10from_bytes .text.*_4http3uri*11from_shared .text.*_5hyper4body4chan* .text.*8Incoming*10poll_frame)
    *(.text.*_5hyper5proto2h1*_5frame5Frame* .text.*_5hyper5proto2h1*TimeoutWriter* .text.*_5hyper6server4conn* .text.*TokioSleep* .text.*10TokioTimer*)
    *(.text.*4date6extend .text.*14te_is_trailers .text.*14try_keep_alive*6Server*)
    *(.text.*_5hyper5proto2h1*10EncodedBuf* .text.*_5hyper5proto2h1*8recv_msg* .text.*14StandardHeader6as_str* .text.*6Method*5clone)
    /* Dropping */
    *(.text.*9drop_glueNt*_12toolbay_wire* .text.*9drop_glueSNt*_12toolbay_wire* .text.*9drop_glue*5parse4Part* .text.*3VecTNt*5Bytes*4Json*)
    *(.text.*9drop_glueNt*_4http* .text.*9drop_glueNt*_5hyper* .text.*9drop_glue*6Option*_5hyper5error5Error* .text.*9drop_glue*7runtime5Timer*)
    *(.text.*9drop_glue*8VecDeque*5Bytes* .text.*9drop_glue*6flight4News* .text.*9drop_glue*9Handshake6answer* .text.*calls6Labels*)
    *(.text.*OnceLock*4Json*9drop_slow* .text.*10AbortInner*9drop_slow*)
    /* Ours */
    *(.text.*4Link6refuse* .text.*9as_number* .text.*7Gateway6limits .text.*5Route8original .text.*9parse_all* .text.*ascii_case_chunks*)
    *(.text.*toolbay_wire4json7scanner* .text.*toolbay_wire4json6string* .text._RNvM*toolbay_wire4json6object* .text.*12as_str_lossy)
    *(.text._RNv*_12toolbay_wire7message* .text._RNv*_12toolbay_wire5frame* .text.*9next_line .text.*toolbay_wire6method*4from)
    *(.text.*10HttpServer7respond* .text.*4http6access* .text.*4http6answer* .text.*4http5hosts* .text.*4http6posted*)
    *(.text.*8response5typed .text.*8Sessions3get .text.*10HttpServer7session .text.*in_session .text.*15start_stateless*)
    *(.text.*7Session5start* .text.*7Session7receive .text.*downstream7running* .text.*9handshake5adapt .text.*12is_stateless)
    *(.text.*toolbay_gateway4call* .text.*7Profile4view .text.*4View5route .text.*6Caller7cut_off* .text.*7Gateway7profile)
    *(.text.*7Gateway8dispatch0* .text.*7Gateway6answer0* .text.*12call_by_name* .text.*10find_route* .text.*dispatch6record*)
    *(.text.*dispatch7forward* .text.*14check_mirrored .text.*13unless_denied .text.*7Gateway6resume .text.*11open_ticket)
    *(.text.*11adopt_links .text.*17is_of_search_mode .text.*5tasks6expose .text.*toolbay_gateway6outbox* .text.*11ServerTally5count)
    *(.text.*12from_headers .text.*4link8exchange* .text.*7Flights5board .text.*4Link7receive .text.*4Link8answered .text.*6our_id)
    *(.text.*4Link7forward .text.*4Link6launch .text.*10admit_call .text.*6Server7serving .text.*8share_of .text.*5stdio*5Input*4send)
    *(.text.*8deadline10timeout_at* .text.*14write_messages* .text.*10next_frame* .text.*12prepare_read* .text.*11stored_json)
    *(.text.*14finish_message .text.*11record_user .text.*14has_copies_for .text.*15get_file_change .text.*12open_account .text.*11read_posted*)
    *(.text.*11is_in_touch .text.*7Callers5known .text.*10holders_of .text.*9CallQueue*7CallLog* .text.*5queue4clip .text.*3Key8is_valid)
  }
} INSERT AFTER .text;
