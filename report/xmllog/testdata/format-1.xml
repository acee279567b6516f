<?xml version="1.0" encoding="utf-8"?>
<ipm_job_profile>
<log format="1" writer="serial" />
<calltable nsections="1" >
<section module="MPI" nentries="1" >
<entry name="MPI_Init" />
</section>
</calltable>
<task ipm_version="2.0.6" cookie="c00c1e" mpi_rank="1" mpi_size="2" stamp_init="1700000000.000000" stamp_final="1700000010.000000" username="user" allocationname="physics" flags="0" pid="1001" goipm_version="0.1.0" goipm_format="1" >
<job nhosts="1" ntasks="2" start="1700000000" final="1700000010" cookie="c00c1e" code="app" >4711</job>
<host mach_name="cluster" mach_info="x86_64_Linux" >node0000</host>
<perf wtime="10" utime="10" stime="0.5" mtime="2" gflop="0" gbyte="0.25" omp_num_threads="1" ></perf>
<modules nmod="2">
<module name="MPI" time="2" ></module>
<module name="POSIXIO" time="0.125" ></module>
</modules>
<switch bytes_tx="0" bytes_rx="0" ></switch>
<cmdline realpath="/home/user/app" md5sum="" >./app -n 100</cmdline>
<process mpi_library="Open MPI v4.1.4" startup="0.25" file_io="0.125" peak_memory="268435456" cpus="1" host_cpus="64" preemptions="12" unseen="it has threads of its own" gpu="CUDA" unfinished="1" journal="app.trace" />
<regions n="3" >
<region label="ipm_noregion" nexits="1" wtime="0.25" utime="0.25" stime="0" mtime="0" id="0" >
<modules nmod="1">
<module name="MPI" time="0" ></module>
</modules>
<func name="MPI_Sendrecv" count="3" bytes="4096" sent="4096" received="48" > 0.375 </func>
</region>
<region label="solve" nexits="1" wtime="9.5" utime="9.5" stime="0" mtime="2" id="1" inclusive="1" >
<modules nmod="1">
<module name="MPI" time="2" ></module>
</modules>
<hpm api="perf" ncounter="1" eventset="0" gflop="0" >
<counter name="page-faults" > 40 </counter>
</hpm>
<func name="MPI_Allreduce" count="100" bytes="800" > 1 </func>
<func name="MPI_Irecv" count="200" bytes="1638400" received="1638400" > 0.125 </func>
<func name="MPI_Isend" count="200" bytes="1638400" sent="1638400" > 0.125 </func>
<func name="MPI_Waitall" count="100" bytes="0" > 0.75 </func>
<call name="MPI_Allreduce" count="100" bytes="800" > 1 </call>
</region>
<region label="write&#32;output" nexits="1" wtime="0.25" utime="0.25" stime="0" mtime="0" id="2" index="3" >
<modules nmod="1">
<module name="MPI" time="0" ></module>
</modules>
<func name="MPI_File_write" count="1" bytes="1099511627776" > 0.125 </func>
</region>
</regions>
<subregion name="halo" nexits="1" wtime="1.5" utime="1.5" stime="0" mtime="1" index="2" parent="1" >
<call name="MPI_Irecv" count="200" bytes="1638400" received="1638400" > 0.125 </call>
<call name="MPI_Isend" count="200" bytes="1638400" sent="1638400" > 0.125 </call>
<call name="MPI_Waitall" count="100" bytes="0" > 0.75 </call>
</subregion>
<hash nlog="604" nkey="8" >
<hent key="00000000000000000000000000000000" call="MPI_Irecv" bytes="8192" orank="0" region="1" callsite="1" count="100" tid="0" op="" dtype="" flow="receives" index="2" >0.0625 0.000625 0.000625</hent>
<hent key="00000000000000000000000000000001" call="MPI_Isend" bytes="8192" orank="0" region="1" callsite="2" count="100" tid="0" op="" dtype="" flow="sends" index="2" >0.0625 0.000625 0.000625</hent>
<hent key="00000000000000000000000000000002" call="MPI_Irecv" bytes="8192" orank="0" region="1" callsite="1" count="100" tid="0" op="" dtype="" flow="receives" index="2" >0.0625 0.000625 0.000625</hent>
<hent key="00000000000000000000000000000003" call="MPI_Isend" bytes="8192" orank="0" region="1" callsite="2" count="100" tid="0" op="" dtype="" flow="sends" index="2" >0.0625 0.000625 0.000625</hent>
<hent key="00000000000000000000000000000004" call="MPI_Waitall" bytes="0" orank="0" region="1" callsite="3" count="100" tid="0" op="" dtype="" flow="awaits_receive" size="16384" index="2" peer="-3" >0.75 0.0075 0.0075</hent>
<hent key="00000000000000000000000000000005" call="MPI_Allreduce" bytes="8" orank="0" region="1" callsite="4" count="100" tid="0" op="MPI_SUM" dtype="MPI_DOUBLE" flow="contributes" peer="-1" before="8 0 0 0.64" >1 0.01 0.01</hent>
<hent key="00000000000000000000000000000006" call="MPI_Sendrecv" bytes="1365" orank="0" region="0" callsite="5" count="3" tid="2" op="" dtype="" flow="sends" total="4096" before="1.5 0.25 0.75 0.875" >0.375 0.125 0.125</hent>
<part call="MPI_Sendrecv" bytes="16" orank="0" region="0" callsite="5" count="3" tid="2" op="" dtype="" flow="receives" peer="-2" >0 0 0</part>
<hent key="00000000000000000000000000000008" call="MPI_File_write" bytes="1099511627776" orank="0" region="2" callsite="6" count="1" tid="0" op="" dtype="" flow="writes" index="3" peer="-1" >0.125 0.125 0.125</hent>
</hash>
<object id="0" path="/home/user/app" build_id="0123456789abcdef" />
<object id="1" path="/lib/libx.so" size="4096" modified="1600000000" />
<site id="1" object="0" address="0x1140" function="exchange" file="app.c" line="20" />
<site id="2" object="0" address="0x1150" function="exchange" file="app.c" line="21" />
<site id="3" object="0" address="0x1170" function="exchange" file="app.c" line="23" />
<site id="4" object="0" address="0x12a0" function="solve" file="app.c" line="42" />
<site id="5" object="1" address="0xffffffff00000001" />
<site id="6" object="-1" address="0x0" function="step" file="app.py" line="7" />
<pending tid="2" call="MPI_Waitall" callsite="3" time="60" peers="0 1" />
<io >
<io_iocall name="fwrite" count="2" bytes="10" time="0.5" />
</io>
<counters >
<counters_count event="page-faults" region="2" total="40" />
</counters>
<warning >the table was full</warning>
<internal rank="1" log_i="1700000010.000000" log_t="0" report_delta="-1" fname="" logrank="0" ></internal>
</task>
<place object="0123456789abcdef" address="0x1140" function="exchange" file="app.c" line="20" />
<place object="0123456789abcdef" address="0x1150" function="exchange" file="app.c" line="21" />
<place object="0123456789abcdef" address="0x1170" function="exchange" file="app.c" line="23" />
<place object="0123456789abcdef" address="0x12a0" function="solve" file="app.c" line="42" />
</ipm_job_profile>
