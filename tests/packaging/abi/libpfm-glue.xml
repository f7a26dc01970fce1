<abi-corpus version='2.1' architecture='elf-amd-x86_64' soname='libpfm-glue.so.1'>
  <!-- SPDX-License-Identifier: MIT -->
  <elf-function-symbols>
    <elf-symbol name='pfg_assign' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_cause_text' version='PFM_GLUE_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_close' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_event_counters' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_event_find' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_event_info' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_explain' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_is_socket_event' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_missed_samples' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_open' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_pmu' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_program' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_read' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_read_values' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_region_begin' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_region_begin_' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_region_end' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_region_end_' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_scale' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_session_counter' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_session_event' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_session_fd' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_set_pmcs' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_signal_me' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_socket_event_find' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_socket_event_info' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_sockets_close' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_sockets_count' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_sockets_id' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_sockets_open' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_sockets_read' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_sockets_reset' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_sockets_start' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_sockets_stop' version='PFM_GLUE_1.3' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_start' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_status' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_stop' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_view_close' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_view_needs_restart' version='PFM_GLUE_1.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_view_next' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_view_open' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_view_read_syscall' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfg_why_no_counters' version='PFM_GLUE_1.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_create_context' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_create_evtsets' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_delete_evtsets' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_getinfo_evtsets' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_load_context' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_read_pmds' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_restart' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_start' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_stop' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_unload_context' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_write_events' version='PFM_GLUE_1.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_write_pmcs' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pfm_write_pmds' version='PFM_GLUE_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='libpfm-glue/assign.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='128' id='ac1fa8c0'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2048' id='d1617432'>
      <subrange length='256' type-id='f0981eeb' id='36e5b9fa'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='256' id='16dc656a'>
      <subrange length='32' type-id='f0981eeb' id='ae5bde82'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='4064' id='040ffb78'>
      <subrange length='508' type-id='f0981eeb' id='29bc7ef0'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='512' id='59daf3ef'>
      <subrange length='64' type-id='f0981eeb' id='b10be967'/>
    </array-type-def>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <class-decl name='pfg_error' size-in-bits='4096' is-struct='yes' visibility='default' id='9baca09d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='code' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='text' type-id='040ffb78' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfg_event' size-in-bits='2560' is-struct='yes' visibility='default' id='8b9af013'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='code' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='extra' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='levels' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='index' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='source' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved' type-id='2f8b211b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='name' type-id='d1617432' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfg_pmu' size-in-bits='1920' is-struct='yes' visibility='default' id='f3c2abe5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='vendor' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='features' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pmcs' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pmds' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='selector_reserved' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='table_id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='watchdog' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reserved' type-id='33718f81' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='table' type-id='16dc656a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='table_description' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='model' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='version' type-id='ac1fa8c0' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfg_slot' size-in-bits='32' is-struct='yes' visibility='default' id='2113c1bd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='set' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='pmd' type-id='149c6638' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__uint16_t' type-id='f0981eec' id='253c2d2a'/>
    <typedef-decl name='__uint32_t' type-id='f0981eed' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint16_t' type-id='253c2d2a' id='149c6638'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <array-type-def dimensions='1' type-id='8f92235e' size-in-bits='192' id='33718f81'>
      <subrange length='6' type-id='f0981eeb' id='52fa524b'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='8f92235e' size-in-bits='256' id='2f8b211b'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eed'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eec'/>
    <qualified-type-def type-id='8b9af013' const='yes' id='66d92dfc'/>
    <pointer-type-def type-id='66d92dfc' size-in-bits='64' id='bde327e2'/>
    <qualified-type-def type-id='f3c2abe5' const='yes' id='729d6762'/>
    <pointer-type-def type-id='729d6762' size-in-bits='64' id='b5c99658'/>
    <qualified-type-def type-id='2113c1bd' const='yes' id='91ae4998'/>
    <pointer-type-def type-id='91ae4998' size-in-bits='64' id='075e0336'/>
    <pointer-type-def type-id='ead20a0e' size-in-bits='64' id='bc3f6ff4'/>
    <pointer-type-def type-id='9baca09d' size-in-bits='64' id='95c0303d'/>
    <pointer-type-def type-id='2113c1bd' size-in-bits='64' id='5e11203d'/>
    <class-decl name='pfarg_pmc' is-struct='yes' visibility='default' is-declaration-only='yes' id='ead20a0e'/>
    <function-decl name='pfg_assign' mangled-name='pfg_assign' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_assign@@PFM_GLUE_1.0'>
      <parameter type-id='b5c99658' name='pmu'/>
      <parameter type-id='bde327e2' name='events'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='f0981eed' name='flags'/>
      <parameter type-id='5e11203d' name='slots'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_set_pmcs' mangled-name='pfg_set_pmcs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_set_pmcs@@PFM_GLUE_1.0'>
      <parameter type-id='b5c99658' name='pmu'/>
      <parameter type-id='bde327e2' name='events'/>
      <parameter type-id='075e0336' name='slots'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='f0981eed' name='set'/>
      <parameter type-id='bc3f6ff4' name='pmcs'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/calls.c' language='LANG_C11'>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <qualified-type-def type-id='a009060f' const='yes' id='a5892034'/>
    <pointer-type-def type-id='a5892034' size-in-bits='64' id='b4dd8f3a'/>
    <qualified-type-def type-id='25a2f766' const='yes' id='f11f7b59'/>
    <pointer-type-def type-id='f11f7b59' size-in-bits='64' id='078f5609'/>
    <qualified-type-def type-id='f2fff7c2' const='yes' id='588d52eb'/>
    <pointer-type-def type-id='588d52eb' size-in-bits='64' id='277945d3'/>
    <qualified-type-def type-id='ead20a0e' const='yes' id='a5e14d25'/>
    <pointer-type-def type-id='a5e14d25' size-in-bits='64' id='30ac4e9d'/>
    <qualified-type-def type-id='edd20ec7' const='yes' id='9ee14220'/>
    <pointer-type-def type-id='9ee14220' size-in-bits='64' id='269af5be'/>
    <qualified-type-def type-id='89e7512b' const='yes' id='bba6fd24'/>
    <pointer-type-def type-id='bba6fd24' size-in-bits='64' id='75e05d0a'/>
    <qualified-type-def type-id='5310b9f2' const='yes' id='fe2bb8c9'/>
    <pointer-type-def type-id='fe2bb8c9' size-in-bits='64' id='01d40d59'/>
    <pointer-type-def type-id='edd20ec7' size-in-bits='64' id='1e46c5ff'/>
    <pointer-type-def type-id='53637892' size-in-bits='64' id='efdd6690'/>
    <pointer-type-def type-id='03bf3a69' size-in-bits='64' id='cb94b391'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <type-decl name='void' id='48b5725f'/>
    <class-decl name='pfarg_ctx' is-struct='yes' visibility='default' is-declaration-only='yes' id='a009060f'/>
    <class-decl name='pfarg_event' is-struct='yes' visibility='default' is-declaration-only='yes' id='25a2f766'/>
    <class-decl name='pfarg_pmd' is-struct='yes' visibility='default' is-declaration-only='yes' id='edd20ec7'/>
    <class-decl name='pfarg_start' is-struct='yes' visibility='default' is-declaration-only='yes' id='5310b9f2'/>
    <class-decl name='pfarg_load' is-struct='yes' visibility='default' is-declaration-only='yes' id='f2fff7c2'/>
    <class-decl name='pfarg_setdesc' is-struct='yes' visibility='default' is-declaration-only='yes' id='89e7512b'/>
    <class-decl name='pfarg_setinfo' is-struct='yes' visibility='default' is-declaration-only='yes' id='53637892'/>
    <class-decl name='pfm_status' is-struct='yes' visibility='default' is-declaration-only='yes' id='03bf3a69'/>
    <function-decl name='pfm_create_context' mangled-name='pfm_create_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_create_context@@PFM_GLUE_1.0'>
      <parameter type-id='b4dd8f3a' name='ctx'/>
      <parameter type-id='80f4b756' name='format'/>
      <parameter type-id='eaa32e2f' name='format_arg'/>
      <parameter type-id='b59d7dce' name='format_arg_size'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_write_pmcs' mangled-name='pfm_write_pmcs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_write_pmcs@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='30ac4e9d' name='pmcs'/>
      <parameter type-id='95e97e5e' name='count'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_write_pmds' mangled-name='pfm_write_pmds' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_write_pmds@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='269af5be' name='pmds'/>
      <parameter type-id='95e97e5e' name='count'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_read_pmds' mangled-name='pfm_read_pmds' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_read_pmds@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='1e46c5ff' name='pmds'/>
      <parameter type-id='95e97e5e' name='count'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_load_context' mangled-name='pfm_load_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_load_context@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='277945d3' name='load'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_start' mangled-name='pfm_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_start@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='01d40d59' name='start'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_stop' mangled-name='pfm_stop' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_stop@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_restart' mangled-name='pfm_restart' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_restart@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_create_evtsets' mangled-name='pfm_create_evtsets' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_create_evtsets@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='75e05d0a' name='sets'/>
      <parameter type-id='95e97e5e' name='count'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_getinfo_evtsets' mangled-name='pfm_getinfo_evtsets' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_getinfo_evtsets@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='efdd6690' name='sets'/>
      <parameter type-id='95e97e5e' name='count'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_delete_evtsets' mangled-name='pfm_delete_evtsets' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_delete_evtsets@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='75e05d0a' name='sets'/>
      <parameter type-id='95e97e5e' name='count'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_unload_context' mangled-name='pfm_unload_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_unload_context@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfm_write_events' mangled-name='pfm_write_events' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfm_write_events@@PFM_GLUE_1.2'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='078f5609' name='events'/>
      <parameter type-id='95e97e5e' name='count'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_status' mangled-name='pfg_status' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_status@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='cb94b391' name='status'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/counters.c' language='LANG_C11'>
    <function-decl name='pfg_event_counters' mangled-name='pfg_event_counters' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_event_counters@@PFM_GLUE_1.0'>
      <parameter type-id='b5c99658' name='pmu'/>
      <parameter type-id='bde327e2' name='event'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='9c313c2d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/error.c' language='LANG_C11'>
    <function-decl name='pfg_explain' mangled-name='pfg_explain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_explain@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='80f4b756' name='action'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/names.c' language='LANG_C11'>
    <class-decl name='pfg_event_info' size-in-bits='2560' is-struct='yes' visibility='default' id='78eab2f8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pmu' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='description' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='code' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='nr_masks' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved' type-id='2f8b211b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='name' type-id='d1617432' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='8b9af013' size-in-bits='64' id='fb001d43'/>
    <pointer-type-def type-id='78eab2f8' size-in-bits='64' id='27f3dd8e'/>
    <function-decl name='pfg_event_find' mangled-name='pfg_event_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_event_find@@PFM_GLUE_1.0'>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='fb001d43' name='event'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_event_info' mangled-name='pfg_event_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_event_info@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='index'/>
      <parameter type-id='95e97e5e' name='mask'/>
      <parameter type-id='27f3dd8e' name='info'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/pmu.c' language='LANG_C11'>
    <function-decl name='pfg_pmu' mangled-name='pfg_pmu' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_pmu@@PFM_GLUE_1.0'>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='b5c99658'/>
    </function-decl>
    <function-decl name='pfg_why_no_counters' mangled-name='pfg_why_no_counters' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_why_no_counters@@PFM_GLUE_1.2'>
      <parameter type-id='b5c99658' name='pmu'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/program.c' language='LANG_C11'>
    <function-decl name='pfg_program' mangled-name='pfg_program' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_program@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='b5c99658' name='pmu'/>
      <parameter type-id='bde327e2' name='events'/>
      <parameter type-id='075e0336' name='slots'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='9c313c2d' name='switch_ns'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/regions.c' language='LANG_C11'>
    <function-decl name='pfg_region_begin' mangled-name='pfg_region_begin' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_region_begin@@PFM_GLUE_1.3'>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pfg_region_end' mangled-name='pfg_region_end' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_region_end@@PFM_GLUE_1.3'>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pfg_region_begin_' mangled-name='pfg_region_begin_' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_region_begin_@@PFM_GLUE_1.3'>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='b59d7dce' name='length'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pfg_region_end_' mangled-name='pfg_region_end_' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_region_end_@@PFM_GLUE_1.3'>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='b59d7dce' name='length'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/session.c' language='LANG_C11'>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <class-decl name='pfg_counter' size-in-bits='192' is-struct='yes' visibility='default' id='bd95ab57'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='view' type-id='7a136955' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pmd' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfg_options' size-in-bits='384' is-struct='yes' visibility='default' id='5e915261'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='levels' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='target' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='signal' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='switch_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_sample' type-id='bfa9f839' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='arg' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfg_sample' size-in-bits='320' is-struct='yes' visibility='default' id='b4910503'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ip' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='period' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='event' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='tid' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='cpu' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='ucontext' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfg_value' size-in-bits='384' is-struct='yes' visibility='default' id='33414c26'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='raw' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='coverage' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='state' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='causes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='active_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='total_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pfg_view' size-in-bits='512' is-struct='yes' visibility='default' id='41430684'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='page' type-id='cde56f35' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reader' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='process' type-id='09eea373' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='opened_in' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='next_message' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='overwritten' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='fd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='reserved' type-id='6f7eb9e8' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='8f92235e' size-in-bits='96' id='6f7eb9e8'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <qualified-type-def type-id='5e915261' const='yes' id='9db6ab7a'/>
    <pointer-type-def type-id='9db6ab7a' size-in-bits='64' id='968faef0'/>
    <qualified-type-def type-id='b4910503' const='yes' id='4c71b44e'/>
    <pointer-type-def type-id='4c71b44e' size-in-bits='64' id='bafef96c'/>
    <qualified-type-def type-id='41430684' const='yes' id='da875a5d'/>
    <pointer-type-def type-id='da875a5d' size-in-bits='64' id='7a136955'/>
    <qualified-type-def type-id='6a5fe24a' const='yes' id='8a37b323'/>
    <qualified-type-def type-id='9c313c2d' const='yes' id='c3b7ba7d'/>
    <pointer-type-def type-id='bd95ab57' size-in-bits='64' id='43fdce1f'/>
    <pointer-type-def type-id='33414c26' size-in-bits='64' id='ab46952c'/>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <pointer-type-def type-id='62dee645' size-in-bits='64' id='bfa9f839'/>
    <qualified-type-def type-id='8a37b323' volatile='yes' id='58c0693d'/>
    <pointer-type-def type-id='58c0693d' size-in-bits='64' id='cde56f35'/>
    <qualified-type-def type-id='c3b7ba7d' volatile='yes' id='cffb828b'/>
    <pointer-type-def type-id='cffb828b' size-in-bits='64' id='09eea373'/>
    <class-decl name='pfm_view' is-struct='yes' visibility='default' is-declaration-only='yes' id='6a5fe24a'/>
    <function-decl name='pfg_open' mangled-name='pfg_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_open@@PFM_GLUE_1.0'>
      <parameter type-id='80f4b756' name='events'/>
      <parameter type-id='968faef0' name='options'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pfg_close' mangled-name='pfg_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_close@@PFM_GLUE_1.0'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pfg_start' mangled-name='pfg_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_start@@PFM_GLUE_1.0'>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_stop' mangled-name='pfg_stop' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_stop@@PFM_GLUE_1.0'>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_read' mangled-name='pfg_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_read@@PFM_GLUE_1.0'>
      <parameter type-id='ab46952c' name='values'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_session_event' mangled-name='pfg_session_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_session_event@@PFM_GLUE_1.0'>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='bde327e2'/>
    </function-decl>
    <function-decl name='pfg_session_fd' mangled-name='pfg_session_fd' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_session_fd@@PFM_GLUE_1.0'>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_missed_samples' mangled-name='pfg_missed_samples' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_missed_samples@@PFM_GLUE_1.0'>
      <parameter type-id='5d6479ae' name='missed'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_session_counter' mangled-name='pfg_session_counter' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_session_counter@@PFM_GLUE_1.0'>
      <parameter type-id='b59d7dce' name='index'/>
      <parameter type-id='43fdce1f' name='counter'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-type size-in-bits='64' id='62dee645'>
      <parameter type-id='bafef96c'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/socket_list.c' language='LANG_C11'>
    <function-decl name='pfg_socket_event_info' mangled-name='pfg_socket_event_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_socket_event_info@@PFM_GLUE_1.3'>
      <parameter type-id='95e97e5e' name='index'/>
      <parameter type-id='95e97e5e' name='mask'/>
      <parameter type-id='27f3dd8e' name='info'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/socket_names.c' language='LANG_C11'>
    <class-decl name='pfg_socket_event' size-in-bits='3328' is-struct='yes' visibility='default' id='ce3aa75f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='config' type-id='c5bff621' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved' type-id='2f8b211b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='unit' type-id='16dc656a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='pmu' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='name' type-id='d1617432' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='192' id='c5bff621'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <pointer-type-def type-id='ce3aa75f' size-in-bits='64' id='4891feb7'/>
    <function-decl name='pfg_is_socket_event' mangled-name='pfg_is_socket_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_is_socket_event@@PFM_GLUE_1.3'>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_socket_event_find' mangled-name='pfg_socket_event_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_socket_event_find@@PFM_GLUE_1.3'>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='4891feb7' name='event'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/sockets.c' language='LANG_C11'>
    <qualified-type-def type-id='ce3aa75f' const='yes' id='664d53aa'/>
    <pointer-type-def type-id='664d53aa' size-in-bits='64' id='8bba7280'/>
    <qualified-type-def type-id='054f5e31' const='yes' id='3b8f42d2'/>
    <pointer-type-def type-id='3b8f42d2' size-in-bits='64' id='ba866c68'/>
    <qualified-type-def type-id='f0981eed' const='yes' id='20f5f452'/>
    <pointer-type-def type-id='20f5f452' size-in-bits='64' id='5b2fd8e8'/>
    <pointer-type-def type-id='054f5e31' size-in-bits='64' id='e934da59'/>
    <class-decl name='pfg_sockets' is-struct='yes' visibility='default' is-declaration-only='yes' id='054f5e31'/>
    <function-decl name='pfg_sockets_open' mangled-name='pfg_sockets_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_sockets_open@@PFM_GLUE_1.3'>
      <parameter type-id='8bba7280' name='events'/>
      <parameter type-id='b59d7dce' name='nr_events'/>
      <parameter type-id='5b2fd8e8' name='cpus'/>
      <parameter type-id='b59d7dce' name='nr_cpus'/>
      <parameter type-id='f0981eed' name='flags'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='e934da59'/>
    </function-decl>
    <function-decl name='pfg_sockets_close' mangled-name='pfg_sockets_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_sockets_close@@PFM_GLUE_1.3'>
      <parameter type-id='e934da59' name='sockets'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pfg_sockets_count' mangled-name='pfg_sockets_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_sockets_count@@PFM_GLUE_1.3'>
      <parameter type-id='ba866c68' name='sockets'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='pfg_sockets_id' mangled-name='pfg_sockets_id' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_sockets_id@@PFM_GLUE_1.3'>
      <parameter type-id='ba866c68' name='sockets'/>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_sockets_start' mangled-name='pfg_sockets_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_sockets_start@@PFM_GLUE_1.3'>
      <parameter type-id='e934da59' name='sockets'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_sockets_stop' mangled-name='pfg_sockets_stop' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_sockets_stop@@PFM_GLUE_1.3'>
      <parameter type-id='e934da59' name='sockets'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_sockets_reset' mangled-name='pfg_sockets_reset' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_sockets_reset@@PFM_GLUE_1.3'>
      <parameter type-id='e934da59' name='sockets'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_sockets_read' mangled-name='pfg_sockets_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_sockets_read@@PFM_GLUE_1.3'>
      <parameter type-id='e934da59' name='sockets'/>
      <parameter type-id='ab46952c' name='values'/>
      <parameter type-id='ab46952c' name='gains'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/values.c' language='LANG_C11'>
    <function-decl name='pfg_read_values' mangled-name='pfg_read_values' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_read_values@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='269af5be' name='written'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='ab46952c' name='values'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/verdict.c' language='LANG_C11'>
    <function-decl name='pfg_cause_text' mangled-name='pfg_cause_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_cause_text@@PFM_GLUE_1.1'>
      <parameter type-id='8f92235e' name='causes'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='pfg_scale' mangled-name='pfg_scale' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_scale@@PFM_GLUE_1.0'>
      <parameter type-id='9c313c2d' name='raw'/>
      <parameter type-id='9c313c2d' name='active_ns'/>
      <parameter type-id='9c313c2d' name='total_ns'/>
      <parameter type-id='ab46952c' name='value'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='libpfm-glue/view.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <pointer-type-def type-id='a959231f' size-in-bits='64' id='166ab9b7'/>
    <pointer-type-def type-id='41430684' size-in-bits='64' id='00b823e2'/>
    <class-decl name='pfarg_msg' is-struct='yes' visibility='default' is-declaration-only='yes' id='a959231f'/>
    <function-decl name='pfg_view_open' mangled-name='pfg_view_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_view_open@@PFM_GLUE_1.0'>
      <parameter type-id='00b823e2' name='view'/>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_view_close' mangled-name='pfg_view_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_view_close@@PFM_GLUE_1.0'>
      <parameter type-id='00b823e2' name='view'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pfg_view_needs_restart' mangled-name='pfg_view_needs_restart' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_view_needs_restart@@PFM_GLUE_1.2'>
      <parameter type-id='7a136955' name='view'/>
      <parameter type-id='9c313c2d' name='shortest_period'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='pfg_view_read_syscall' mangled-name='pfg_view_read_syscall' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_view_read_syscall@@PFM_GLUE_1.0'>
      <parameter type-id='7a136955' name='view'/>
      <parameter type-id='f0981eed' name='pmd'/>
      <parameter type-id='5d6479ae' name='value'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pfg_view_next' mangled-name='pfg_view_next' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_view_next@@PFM_GLUE_1.0'>
      <parameter type-id='00b823e2' name='view'/>
      <parameter type-id='166ab9b7' name='message'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='pfg_signal_me' mangled-name='pfg_signal_me' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pfg_signal_me@@PFM_GLUE_1.0'>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='95e97e5e' name='signo'/>
      <parameter type-id='95c0303d' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
</abi-corpus>
