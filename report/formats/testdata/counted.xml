<?xml version="1.0" encoding="utf-8"?>
<ipm_job_profile>
<log format="1" writer="serial" />
<calltable nsections="1" >
<section module="MPI" nentries="439" >
<entry name="MPI_Init" />
<entry name="MPI_Init_thread" />
<entry name="MPI_Finalize" />
<entry name="MPI_Session_init" />
<entry name="MPI_Session_finalize" />
<entry name="MPI_Pcontrol" />
<entry name="MPI_Abort" />
<entry name="MPI_Send" />
<entry name="MPI_Send_c" />
<entry name="MPI_Isend" />
<entry name="MPI_Isend_c" />
<entry name="MPI_Send_init" />
<entry name="MPI_Send_init_c" />
<entry name="MPI_Bsend" />
<entry name="MPI_Bsend_c" />
<entry name="MPI_Ibsend" />
<entry name="MPI_Ibsend_c" />
<entry name="MPI_Bsend_init" />
<entry name="MPI_Bsend_init_c" />
<entry name="MPI_Ssend" />
<entry name="MPI_Ssend_c" />
<entry name="MPI_Issend" />
<entry name="MPI_Issend_c" />
<entry name="MPI_Ssend_init" />
<entry name="MPI_Ssend_init_c" />
<entry name="MPI_Rsend" />
<entry name="MPI_Rsend_c" />
<entry name="MPI_Irsend" />
<entry name="MPI_Irsend_c" />
<entry name="MPI_Rsend_init" />
<entry name="MPI_Rsend_init_c" />
<entry name="MPI_Recv" />
<entry name="MPI_Recv_c" />
<entry name="MPI_Irecv" />
<entry name="MPI_Irecv_c" />
<entry name="MPI_Recv_init" />
<entry name="MPI_Recv_init_c" />
<entry name="MPI_Mrecv" />
<entry name="MPI_Mrecv_c" />
<entry name="MPI_Imrecv" />
<entry name="MPI_Imrecv_c" />
<entry name="MPI_Sendrecv" />
<entry name="MPI_Sendrecv_c" />
<entry name="MPI_Sendrecv_replace" />
<entry name="MPI_Sendrecv_replace_c" />
<entry name="MPI_Isendrecv" />
<entry name="MPI_Isendrecv_c" />
<entry name="MPI_Isendrecv_replace" />
<entry name="MPI_Isendrecv_replace_c" />
<entry name="MPI_Probe" />
<entry name="MPI_Iprobe" />
<entry name="MPI_Mprobe" />
<entry name="MPI_Improbe" />
<entry name="MPI_Psend_init" />
<entry name="MPI_Precv_init" />
<entry name="MPI_Pready" />
<entry name="MPI_Pready_list" />
<entry name="MPI_Pready_range" />
<entry name="MPI_Parrived" />
<entry name="MPI_Start" />
<entry name="MPI_Startall" />
<entry name="MPI_Wait" />
<entry name="MPI_Test" />
<entry name="MPI_Waitany" />
<entry name="MPI_Testany" />
<entry name="MPI_Waitall" />
<entry name="MPI_Testall" />
<entry name="MPI_Waitsome" />
<entry name="MPI_Testsome" />
<entry name="MPI_Request_get_status" />
<entry name="MPI_Request_get_status_all" />
<entry name="MPI_Request_get_status_any" />
<entry name="MPI_Request_get_status_some" />
<entry name="MPI_Request_free" />
<entry name="MPI_Cancel" />
<entry name="MPI_Grequest_start" />
<entry name="MPI_Grequest_complete" />
<entry name="MPI_Barrier" />
<entry name="MPI_Ibarrier" />
<entry name="MPI_Barrier_init" />
<entry name="MPI_Bcast" />
<entry name="MPI_Bcast_c" />
<entry name="MPI_Ibcast" />
<entry name="MPI_Ibcast_c" />
<entry name="MPI_Bcast_init" />
<entry name="MPI_Bcast_init_c" />
<entry name="MPI_Reduce" />
<entry name="MPI_Reduce_c" />
<entry name="MPI_Ireduce" />
<entry name="MPI_Ireduce_c" />
<entry name="MPI_Reduce_init" />
<entry name="MPI_Reduce_init_c" />
<entry name="MPI_Allreduce" />
<entry name="MPI_Allreduce_c" />
<entry name="MPI_Iallreduce" />
<entry name="MPI_Iallreduce_c" />
<entry name="MPI_Allreduce_init" />
<entry name="MPI_Allreduce_init_c" />
<entry name="MPI_Scan" />
<entry name="MPI_Scan_c" />
<entry name="MPI_Iscan" />
<entry name="MPI_Iscan_c" />
<entry name="MPI_Scan_init" />
<entry name="MPI_Scan_init_c" />
<entry name="MPI_Exscan" />
<entry name="MPI_Exscan_c" />
<entry name="MPI_Iexscan" />
<entry name="MPI_Iexscan_c" />
<entry name="MPI_Exscan_init" />
<entry name="MPI_Exscan_init_c" />
<entry name="MPI_Reduce_scatter" />
<entry name="MPI_Reduce_scatter_c" />
<entry name="MPI_Ireduce_scatter" />
<entry name="MPI_Ireduce_scatter_c" />
<entry name="MPI_Reduce_scatter_init" />
<entry name="MPI_Reduce_scatter_init_c" />
<entry name="MPI_Reduce_scatter_block" />
<entry name="MPI_Reduce_scatter_block_c" />
<entry name="MPI_Ireduce_scatter_block" />
<entry name="MPI_Ireduce_scatter_block_c" />
<entry name="MPI_Reduce_scatter_block_init" />
<entry name="MPI_Reduce_scatter_block_init_c" />
<entry name="MPI_Gather" />
<entry name="MPI_Gather_c" />
<entry name="MPI_Igather" />
<entry name="MPI_Igather_c" />
<entry name="MPI_Gather_init" />
<entry name="MPI_Gather_init_c" />
<entry name="MPI_Gatherv" />
<entry name="MPI_Gatherv_c" />
<entry name="MPI_Igatherv" />
<entry name="MPI_Igatherv_c" />
<entry name="MPI_Gatherv_init" />
<entry name="MPI_Gatherv_init_c" />
<entry name="MPI_Scatter" />
<entry name="MPI_Scatter_c" />
<entry name="MPI_Iscatter" />
<entry name="MPI_Iscatter_c" />
<entry name="MPI_Scatter_init" />
<entry name="MPI_Scatter_init_c" />
<entry name="MPI_Scatterv" />
<entry name="MPI_Scatterv_c" />
<entry name="MPI_Iscatterv" />
<entry name="MPI_Iscatterv_c" />
<entry name="MPI_Scatterv_init" />
<entry name="MPI_Scatterv_init_c" />
<entry name="MPI_Allgather" />
<entry name="MPI_Allgather_c" />
<entry name="MPI_Iallgather" />
<entry name="MPI_Iallgather_c" />
<entry name="MPI_Allgather_init" />
<entry name="MPI_Allgather_init_c" />
<entry name="MPI_Allgatherv" />
<entry name="MPI_Allgatherv_c" />
<entry name="MPI_Iallgatherv" />
<entry name="MPI_Iallgatherv_c" />
<entry name="MPI_Allgatherv_init" />
<entry name="MPI_Allgatherv_init_c" />
<entry name="MPI_Alltoall" />
<entry name="MPI_Alltoall_c" />
<entry name="MPI_Ialltoall" />
<entry name="MPI_Ialltoall_c" />
<entry name="MPI_Alltoall_init" />
<entry name="MPI_Alltoall_init_c" />
<entry name="MPI_Alltoallv" />
<entry name="MPI_Alltoallv_c" />
<entry name="MPI_Ialltoallv" />
<entry name="MPI_Ialltoallv_c" />
<entry name="MPI_Alltoallv_init" />
<entry name="MPI_Alltoallv_init_c" />
<entry name="MPI_Alltoallw" />
<entry name="MPI_Alltoallw_c" />
<entry name="MPI_Ialltoallw" />
<entry name="MPI_Ialltoallw_c" />
<entry name="MPI_Alltoallw_init" />
<entry name="MPI_Alltoallw_init_c" />
<entry name="MPI_Neighbor_allgather" />
<entry name="MPI_Neighbor_allgather_c" />
<entry name="MPI_Ineighbor_allgather" />
<entry name="MPI_Ineighbor_allgather_c" />
<entry name="MPI_Neighbor_allgather_init" />
<entry name="MPI_Neighbor_allgather_init_c" />
<entry name="MPI_Neighbor_allgatherv" />
<entry name="MPI_Neighbor_allgatherv_c" />
<entry name="MPI_Ineighbor_allgatherv" />
<entry name="MPI_Ineighbor_allgatherv_c" />
<entry name="MPI_Neighbor_allgatherv_init" />
<entry name="MPI_Neighbor_allgatherv_init_c" />
<entry name="MPI_Neighbor_alltoall" />
<entry name="MPI_Neighbor_alltoall_c" />
<entry name="MPI_Ineighbor_alltoall" />
<entry name="MPI_Ineighbor_alltoall_c" />
<entry name="MPI_Neighbor_alltoall_init" />
<entry name="MPI_Neighbor_alltoall_init_c" />
<entry name="MPI_Neighbor_alltoallv" />
<entry name="MPI_Neighbor_alltoallv_c" />
<entry name="MPI_Ineighbor_alltoallv" />
<entry name="MPI_Ineighbor_alltoallv_c" />
<entry name="MPI_Neighbor_alltoallv_init" />
<entry name="MPI_Neighbor_alltoallv_init_c" />
<entry name="MPI_Neighbor_alltoallw" />
<entry name="MPI_Neighbor_alltoallw_c" />
<entry name="MPI_Ineighbor_alltoallw" />
<entry name="MPI_Ineighbor_alltoallw_c" />
<entry name="MPI_Neighbor_alltoallw_init" />
<entry name="MPI_Neighbor_alltoallw_init_c" />
<entry name="MPI_Reduce_local" />
<entry name="MPI_Reduce_local_c" />
<entry name="MPI_Comm_dup" />
<entry name="MPI_Comm_dup_with_info" />
<entry name="MPI_Comm_idup" />
<entry name="MPI_Comm_idup_with_info" />
<entry name="MPI_Comm_create" />
<entry name="MPI_Comm_create_group" />
<entry name="MPI_Comm_create_from_group" />
<entry name="MPI_Comm_split" />
<entry name="MPI_Comm_split_type" />
<entry name="MPI_Cart_create" />
<entry name="MPI_Cart_sub" />
<entry name="MPI_Graph_create" />
<entry name="MPI_Dist_graph_create" />
<entry name="MPI_Dist_graph_create_adjacent" />
<entry name="MPI_Intercomm_create" />
<entry name="MPI_Intercomm_create_from_groups" />
<entry name="MPI_Intercomm_merge" />
<entry name="MPI_Comm_spawn" />
<entry name="MPI_Comm_spawn_multiple" />
<entry name="MPI_Comm_accept" />
<entry name="MPI_Comm_connect" />
<entry name="MPI_Comm_join" />
<entry name="MPI_Comm_disconnect" />
<entry name="MPI_Comm_free" />
<entry name="MPI_Comm_set_info" />
<entry name="MPI_Open_port" />
<entry name="MPI_Close_port" />
<entry name="MPI_Publish_name" />
<entry name="MPI_Unpublish_name" />
<entry name="MPI_Lookup_name" />
<entry name="MPI_Put" />
<entry name="MPI_Put_c" />
<entry name="MPI_Rput" />
<entry name="MPI_Rput_c" />
<entry name="MPI_Get" />
<entry name="MPI_Get_c" />
<entry name="MPI_Rget" />
<entry name="MPI_Rget_c" />
<entry name="MPI_Accumulate" />
<entry name="MPI_Accumulate_c" />
<entry name="MPI_Raccumulate" />
<entry name="MPI_Raccumulate_c" />
<entry name="MPI_Get_accumulate" />
<entry name="MPI_Get_accumulate_c" />
<entry name="MPI_Rget_accumulate" />
<entry name="MPI_Rget_accumulate_c" />
<entry name="MPI_Fetch_and_op" />
<entry name="MPI_Compare_and_swap" />
<entry name="MPI_Win_create" />
<entry name="MPI_Win_create_c" />
<entry name="MPI_Win_allocate" />
<entry name="MPI_Win_allocate_c" />
<entry name="MPI_Win_allocate_shared" />
<entry name="MPI_Win_allocate_shared_c" />
<entry name="MPI_Win_create_dynamic" />
<entry name="MPI_Win_free" />
<entry name="MPI_Win_set_info" />
<entry name="MPI_Win_attach" />
<entry name="MPI_Win_detach" />
<entry name="MPI_Win_fence" />
<entry name="MPI_Win_start" />
<entry name="MPI_Win_complete" />
<entry name="MPI_Win_post" />
<entry name="MPI_Win_wait" />
<entry name="MPI_Win_test" />
<entry name="MPI_Win_lock" />
<entry name="MPI_Win_unlock" />
<entry name="MPI_Win_flush" />
<entry name="MPI_Win_flush_local" />
<entry name="MPI_Win_lock_all" />
<entry name="MPI_Win_unlock_all" />
<entry name="MPI_Win_flush_all" />
<entry name="MPI_Win_flush_local_all" />
<entry name="MPI_Win_sync" />
<entry name="MPI_File_open" />
<entry name="MPI_File_close" />
<entry name="MPI_File_delete" />
<entry name="MPI_File_set_size" />
<entry name="MPI_File_get_size" />
<entry name="MPI_File_preallocate" />
<entry name="MPI_File_set_info" />
<entry name="MPI_File_set_view" />
<entry name="MPI_File_set_atomicity" />
<entry name="MPI_File_sync" />
<entry name="MPI_File_seek" />
<entry name="MPI_File_seek_shared" />
<entry name="MPI_File_get_position_shared" />
<entry name="MPI_File_read" />
<entry name="MPI_File_read_c" />
<entry name="MPI_File_read_all" />
<entry name="MPI_File_read_all_c" />
<entry name="MPI_File_read_shared" />
<entry name="MPI_File_read_shared_c" />
<entry name="MPI_File_read_ordered" />
<entry name="MPI_File_read_ordered_c" />
<entry name="MPI_File_read_at" />
<entry name="MPI_File_read_at_c" />
<entry name="MPI_File_read_at_all" />
<entry name="MPI_File_read_at_all_c" />
<entry name="MPI_File_iread" />
<entry name="MPI_File_iread_c" />
<entry name="MPI_File_iread_all" />
<entry name="MPI_File_iread_all_c" />
<entry name="MPI_File_iread_shared" />
<entry name="MPI_File_iread_shared_c" />
<entry name="MPI_File_iread_at" />
<entry name="MPI_File_iread_at_c" />
<entry name="MPI_File_iread_at_all" />
<entry name="MPI_File_iread_at_all_c" />
<entry name="MPI_File_read_all_begin" />
<entry name="MPI_File_read_all_begin_c" />
<entry name="MPI_File_read_ordered_begin" />
<entry name="MPI_File_read_ordered_begin_c" />
<entry name="MPI_File_read_at_all_begin" />
<entry name="MPI_File_read_at_all_begin_c" />
<entry name="MPI_File_read_all_end" />
<entry name="MPI_File_read_ordered_end" />
<entry name="MPI_File_read_at_all_end" />
<entry name="MPI_File_write" />
<entry name="MPI_File_write_c" />
<entry name="MPI_File_write_all" />
<entry name="MPI_File_write_all_c" />
<entry name="MPI_File_write_shared" />
<entry name="MPI_File_write_shared_c" />
<entry name="MPI_File_write_ordered" />
<entry name="MPI_File_write_ordered_c" />
<entry name="MPI_File_write_at" />
<entry name="MPI_File_write_at_c" />
<entry name="MPI_File_write_at_all" />
<entry name="MPI_File_write_at_all_c" />
<entry name="MPI_File_iwrite" />
<entry name="MPI_File_iwrite_c" />
<entry name="MPI_File_iwrite_all" />
<entry name="MPI_File_iwrite_all_c" />
<entry name="MPI_File_iwrite_shared" />
<entry name="MPI_File_iwrite_shared_c" />
<entry name="MPI_File_iwrite_at" />
<entry name="MPI_File_iwrite_at_c" />
<entry name="MPI_File_iwrite_at_all" />
<entry name="MPI_File_iwrite_at_all_c" />
<entry name="MPI_File_write_all_begin" />
<entry name="MPI_File_write_all_begin_c" />
<entry name="MPI_File_write_ordered_begin" />
<entry name="MPI_File_write_ordered_begin_c" />
<entry name="MPI_File_write_at_all_begin" />
<entry name="MPI_File_write_at_all_begin_c" />
<entry name="MPI_File_write_all_end" />
<entry name="MPI_File_write_ordered_end" />
<entry name="MPI_File_write_at_all_end" />
<entry name="MPI_Buffer_attach" />
<entry name="MPI_Buffer_attach_c" />
<entry name="MPI_Buffer_detach" />
<entry name="MPI_Buffer_detach_c" />
<entry name="MPI_Buffer_flush" />
<entry name="MPI_Buffer_iflush" />
<entry name="MPI_Comm_attach_buffer" />
<entry name="MPI_Comm_attach_buffer_c" />
<entry name="MPI_Comm_detach_buffer" />
<entry name="MPI_Comm_detach_buffer_c" />
<entry name="MPI_Comm_flush_buffer" />
<entry name="MPI_Comm_iflush_buffer" />
<entry name="MPI_Session_attach_buffer" />
<entry name="MPI_Session_attach_buffer_c" />
<entry name="MPI_Session_detach_buffer" />
<entry name="MPI_Session_detach_buffer_c" />
<entry name="MPI_Session_flush_buffer" />
<entry name="MPI_Session_iflush_buffer" />
<entry name="MPI_Type_free" />
<entry name="MPI_Type_commit" />
<entry name="MPI_Type_dup" />
<entry name="MPI_Type_contiguous" />
<entry name="MPI_Type_contiguous_c" />
<entry name="MPI_Type_vector" />
<entry name="MPI_Type_vector_c" />
<entry name="MPI_Type_indexed" />
<entry name="MPI_Type_indexed_c" />
<entry name="MPI_Type_create_hvector" />
<entry name="MPI_Type_create_hvector_c" />
<entry name="MPI_Type_create_hindexed" />
<entry name="MPI_Type_create_hindexed_c" />
<entry name="MPI_Type_create_indexed_block" />
<entry name="MPI_Type_create_indexed_block_c" />
<entry name="MPI_Type_create_hindexed_block" />
<entry name="MPI_Type_create_hindexed_block_c" />
<entry name="MPI_Type_create_struct" />
<entry name="MPI_Type_create_struct_c" />
<entry name="MPI_Type_create_subarray" />
<entry name="MPI_Type_create_subarray_c" />
<entry name="MPI_Type_create_darray" />
<entry name="MPI_Type_create_darray_c" />
<entry name="MPI_Type_create_resized" />
<entry name="MPI_Type_create_resized_c" />
<entry name="MPI_Type_create_f90_integer" />
<entry name="MPI_Type_create_f90_real" />
<entry name="MPI_Type_create_f90_complex" />
<entry name="MPI_Type_hvector" />
<entry name="MPI_Type_hindexed" />
<entry name="MPI_Type_struct" />
<entry name="MPI_Comm_group" />
<entry name="MPI_Comm_remote_group" />
<entry name="MPI_Win_get_group" />
<entry name="MPI_File_get_group" />
<entry name="MPI_Group_from_session_pset" />
<entry name="MPI_Group_union" />
<entry name="MPI_Group_intersection" />
<entry name="MPI_Group_difference" />
<entry name="MPI_Group_incl" />
<entry name="MPI_Group_excl" />
<entry name="MPI_Group_range_incl" />
<entry name="MPI_Group_range_excl" />
<entry name="MPI_Group_free" />
<entry name="MPI_Op_create" />
<entry name="MPI_Op_create_c" />
<entry name="MPI_Op_free" />
<entry name="MPI_Info_create" />
<entry name="MPI_Info_create_env" />
<entry name="MPI_Info_dup" />
<entry name="MPI_Info_free" />
<entry name="MPI_Alloc_mem" />
<entry name="MPI_Free_mem" />
<entry name="MPI_Comm_create_keyval" />
<entry name="MPI_Type_create_keyval" />
<entry name="MPI_Win_create_keyval" />
<entry name="MPI_Keyval_create" />
<entry name="MPI_Comm_create_errhandler" />
<entry name="MPI_File_create_errhandler" />
<entry name="MPI_Win_create_errhandler" />
<entry name="MPI_Session_create_errhandler" />
<entry name="MPI_Errhandler_create" />
<entry name="MPI_Register_datarep" />
<entry name="MPI_Register_datarep_c" />
</section>
</calltable>
<task ipm_version="2.0.6" cookie="c00c1e" mpi_rank="0" mpi_size="1" stamp_init="1700000000.000000" stamp_final="1700000010.000000" username="user" allocationname="physics" flags="0" pid="1000" goipm_version="0.1.0" goipm_format="1" >
<job nhosts="1" ntasks="1" start="1700000000" final="1700000010" cookie="c00c1e" code="app" >4711</job>
<host mach_name="cluster" mach_info="x86_64_Linux" >node0000</host>
<perf wtime="10" utime="10" stime="0" mtime="1" gflop="0" gbyte="0.25" omp_num_threads="1" ></perf>
<modules nmod="1">
<module name="MPI" time="1" ></module>
</modules>
<switch bytes_tx="0" bytes_rx="0" ></switch>
<cmdline realpath="/home/user/app" md5sum="" >./app -n 100</cmdline>
<process mpi_library="Open MPI v4.1.4" startup="0.25" peak_memory="268435456" cpus="0" host_cpus="64" />
<regions n="3" >
<region label="ipm_noregion" nexits="1" wtime="1" utime="1" stime="0" mtime="1" id="0" >
<modules nmod="1">
<module name="MPI" time="1" ></module>
</modules>
<hpm api="perf" ncounter="6" eventset="0" gflop="0" >
<counter name="task-clock" > 1000000000 </counter>
<counter name="cycles" > 2000000000 </counter>
<counter name="instructions" > 6000000000 </counter>
<counter name="branches" > 1000000000 </counter>
<counter name="branch-misses" > 0 </counter>
<counter name="flops" > 0 </counter>
</hpm>
<func name="MPI_Barrier" count="2" bytes="0" > 1 </func>
</region>
<region label="stream" nexits="1" wtime="4" utime="4" stime="0" mtime="0" id="1" >
<modules nmod="1">
<module name="MPI" time="0" ></module>
</modules>
<hpm api="perf" ncounter="6" eventset="0" gflop="2" >
<counter name="task-clock" > 4000000000 </counter>
<counter name="cycles" > 8000000000 </counter>
<counter name="instructions" > 4000000000 </counter>
<counter name="branches" > 100000000 </counter>
<counter name="branch-misses" > 1000000 </counter>
<counter name="flops" > 2000000000 </counter>
</hpm>
</region>
<region label="dense" nexits="1" wtime="5" utime="5" stime="0" mtime="0" id="2" >
<modules nmod="1">
<module name="MPI" time="0" ></module>
</modules>
<hpm api="perf" ncounter="6" eventset="0" gflop="40" >
<counter name="task-clock" > 5000000000 </counter>
<counter name="cycles" > 10000000000 </counter>
<counter name="instructions" > 20000000000 </counter>
<counter name="branches" > 100000000 </counter>
<counter name="branch-misses" > 3000000 </counter>
<counter name="flops" > 40000000000 </counter>
</hpm>
</region>
</regions>
<hash nlog="2" nkey="1" >
<hent key="00000000000000000000000000000000" call="MPI_Barrier" bytes="0" orank="0" region="0" callsite="1" count="2" tid="0" op="" dtype="" peer="-1" >1 0.5 0.5</hent>
</hash>
<object id="0" path="/home/user/app" build_id="0123456789abcdef" />
<site id="1" object="0" address="0x11e0" function="main" file="app.c" line="30" />
<site id="2" object="0" address="0x15a0" function="__libc_start_call_main" file="app.c" line="90" />
<site id="3" object="0" address="0x1050" function="stream" file="app.c" line="5" />
<site id="4" object="0" address="0x1140" function="main" file="app.c" line="20" />
<site id="5" object="0" address="0x10b0" function="dense" file="app.c" line="11" />
<site id="6" object="0" address="0x10c0" function="dense" file="app.c" line="12" />
<site id="7" object="0" address="0x1150" function="main" file="app.c" line="21" />
<counters threads="1" counted="10" width="4" joules="1500" >
<counters_count event="task-clock" total="1000000000" split="1" />
<counters_count event="task-clock" region="1" total="4000000000" useful="4000000000" split="1" />
<counters_count event="task-clock" region="2" total="5000000000" useful="5000000000" split="1" />
<counters_count event="cycles" total="2000000000" split="1" />
<counters_count event="cycles" region="1" total="8000000000" useful="8000000000" split="1" />
<counters_count event="cycles" region="2" total="10000000000" useful="10000000000" split="1" />
<counters_count event="instructions" total="6000000000" split="1" />
<counters_count event="instructions" region="1" total="4000000000" useful="4000000000" split="1" />
<counters_count event="instructions" region="2" total="20000000000" useful="20000000000" split="1" />
<counters_count event="branches" total="1000000000" split="1" />
<counters_count event="branches" region="1" total="100000000" useful="100000000" split="1" />
<counters_count event="branches" region="2" total="100000000" useful="100000000" split="1" />
<counters_count event="branch-misses" split="1" />
<counters_count event="branch-misses" region="1" total="1000000" useful="1000000" split="1" />
<counters_count event="branch-misses" region="2" total="3000000" useful="3000000" split="1" />
<counters_count event="flops" split="1" />
<counters_count event="flops" region="1" total="2000000000" useful="2000000000" split="1" />
<counters_count event="flops" region="2" total="40000000000" useful="40000000000" split="1" />
</counters>
<samples rate="100" event="cycles" lost="3" >
<samples_stack sites="3 4 2" cut="1" region="1" count="400" time="4" />
<samples_stack sites="5 6 7" region="2" count="400" time="4" />
<samples_stack sites="5" cut="1" region="2" count="100" time="1" />
<samples_stack cut="1" call="MPI_Barrier" count="100" time="1" />
</samples>
<internal rank="0" log_i="1700000010.000000" log_t="0" report_delta="-1" fname="" logrank="0" ></internal>
</task>
<place object="0123456789abcdef" address="0x1050" function="stream" file="app.c" line="5" />
<place object="0123456789abcdef" address="0x10b0" function="dense" file="app.c" line="11" />
<place object="0123456789abcdef" address="0x10c0" function="dense" file="app.c" line="12" />
<place object="0123456789abcdef" address="0x1140" function="main" file="app.c" line="20" />
<place object="0123456789abcdef" address="0x1150" function="main" file="app.c" line="21" />
<place object="0123456789abcdef" address="0x11e0" function="main" file="app.c" line="30" />
<place object="0123456789abcdef" address="0x15a0" function="__libc_start_call_main" file="app.c" line="90" />
</ipm_job_profile>
