<?xml version="1.0" encoding="utf-8"?>
<ipm_job_profile>
<log format="1" writer="serial" />
<calltable nsections="1" >
<section module="MPI" nentries="7" >
<entry name="MPI_Init" />
<entry name="MPI_Finalize" />
<entry name="MPI_Send" />
<entry name="MPI_Irecv" />
<entry name="MPI_Iprobe" />
<entry name="MPI_Wait" />
<entry name="MPI_Barrier" />
</section>
</calltable>
<task ipm_version="2.0.6" cookie="7581307824603216" mpi_rank="0" mpi_size="1" stamp_init="1798691110.551469" stamp_final="1798691110.947268" username="user" allocationname="" flags="0" pid="1360" goipm_version="0.1.0" goipm_format="1" >
<job nhosts="1" ntasks="1" start="1798691110" final="1798691110" cookie="7581307824603216" code="steps" >4711</job>
<host mach_name="x86_64" mach_info="x86_64_Linux" >n1</host>
<perf wtime="0.3957990506" utime="0.015524" stime="0.012317" mtime="0.01853055241" gflop="0" gbyte="0.02634429932" omp_num_threads="1" ></perf>
<modules nmod="1">
<module name="MPI" time="0.01853055241" ></module>
</modules>
<switch bytes_tx="0" bytes_rx="0" ></switch>
<cmdline realpath="/srv/job/steps" md5sum="" >./steps</cmdline>
<process mpi_library="MPICH Version: 4.0.2" startup="0.5943716874" peak_memory="28286976" cpus="0-1" host_cpus="2" preemptions="65" queued="0.153200463" />
<regions n="4" >
<region label="ipm_noregion" nexits="1" wtime="0.03636638812" utime="0.004099" stime="0.002999" mtime="1e-30" id="0" >
<modules nmod="1">
<module name="MPI" time="0" ></module>
</modules>
<hpm api="perf" ncounter="4" eventset="0" gflop="0" >
<counter name="task-clock" > 7535357 </counter>
<counter name="page-faults" > 839 </counter>
<counter name="context-switches" > 51 </counter>
<counter name="cpu-migrations" > 0 </counter>
</hpm>
<func name="MPI_Init" count="1" bytes="0" > 0 </func>
<func name="MPI_Finalize" count="1" bytes="0" > 0 </func>
</region>
<region label="step" nexits="40" wtime="0.3159447272" utime="0.006309" stime="0.008507" mtime="0.0004619793936" id="1" >
<modules nmod="1">
<module name="MPI" time="0.0004619793936" ></module>
</modules>
<hpm api="perf" ncounter="4" eventset="0" gflop="0" >
<counter name="task-clock" > 10588624 </counter>
<counter name="page-faults" > 164 </counter>
<counter name="context-switches" > 66 </counter>
<counter name="cpu-migrations" > 1 </counter>
</hpm>
<func name="MPI_Send" count="40" bytes="160" sent="160" > 0.0002235235554 </func>
<func name="MPI_Irecv" count="40" bytes="160" received="160" > 0.0001492827688 </func>
<func name="MPI_Wait" count="40" bytes="0" > 7.174706531e-05 </func>
<func name="MPI_Barrier" count="40" bytes="0" > 1.742600414e-05 </func>
</region>
<region label="poll" nexits="1" wtime="0.0375606703" utime="0.005098" stime="0.000192" mtime="0.01806857302" id="2" >
<modules nmod="1">
<module name="MPI" time="0.01806857302" ></module>
</modules>
<hpm api="perf" ncounter="4" eventset="0" gflop="0" >
<counter name="task-clock" > 5387664 </counter>
<counter name="page-faults" > 70 </counter>
<counter name="context-switches" > 32 </counter>
<counter name="cpu-migrations" > 0 </counter>
</hpm>
<func name="MPI_Iprobe" count="100000" bytes="0" > 0.01806857302 </func>
</region>
<region label="quick" nexits="100" wtime="0.005927265023" utime="1.8e-05" stime="0.000619" mtime="0" id="3" >
<modules nmod="1">
<module name="MPI" time="0" ></module>
</modules>
<hpm api="perf" ncounter="4" eventset="0" gflop="0" >
<counter name="task-clock" > 527669 </counter>
<counter name="page-faults" > 0 </counter>
<counter name="context-switches" > 6 </counter>
<counter name="cpu-migrations" > 0 </counter>
</hpm>
</region>
</regions>
<hash nlog="100162" nkey="7" >
<hent key="00000000000000000000000000000000" call="MPI_Init" bytes="0" orank="0" region="0" callsite="1" count="1" tid="0" op="" dtype="" peer="-1" before="0.01631448045 0.01631448045 0.01631448045 0.0002661622725" >0 0 0</hent>
<hent key="00000000000000000000000000000001" call="MPI_Finalize" bytes="0" orank="0" region="0" callsite="2" count="1" tid="0" op="" dtype="" peer="-1" before="0.00910812169 0.00910812169 0.00910812169 8.295788071e-05" >0 0 0</hent>
<hent key="00000000000000000000000000000002" call="MPI_Send" bytes="4" orank="0" region="1" callsite="3" count="40" tid="0" op="" dtype="MPI_INT" flow="sends" path="1" before="0.000340287798 1.121673829e-06 0.0001002295686 1.362841835e-08" >0.0002235235554 2.603885676e-06 4.273376991e-05</hent>
<hent key="00000000000000000000000000000003" call="MPI_Irecv" bytes="4" orank="0" region="1" callsite="5" count="40" tid="0" op="" dtype="MPI_INT" flow="receives" path="1" before="0.3255437715 0.005233780163 0.02944654191 0.003721575537" >0.0001492827688 1.221823279e-06 3.525260607e-05</hent>
<hent key="00000000000000000000000000000004" call="MPI_Wait" bytes="0" orank="0" region="1" callsite="6" count="40" tid="0" op="" dtype="" flow="awaits_receive" size="4" path="1" before="0.0001438246238 8.312404272e-07 2.264379043e-05 1.448191834e-09" >7.174706531e-05 5.107621902e-07 1.483213341e-05</hent>
<hent key="00000000000000000000000000000005" call="MPI_Barrier" bytes="0" orank="0" region="1" callsite="7" count="40" tid="0" op="" dtype="" flow="contributes" peer="-1" path="-1" before="0.000154881123 1.191778444e-06 2.19227144e-05 1.434622968e-09" >1.742600414e-05 1.001494491e-08 7.741552412e-06</hent>
<hent key="00000000000000000000000000000006" call="MPI_Iprobe" bytes="0" orank="0" region="2" callsite="8" count="100000" tid="0" op="" dtype="" flow="finds_nothing" path="-1" before="0.01964873102 1.001494491e-08 0.009005618729 0.0001055189214" >0.01806857302 1.001494491e-08 0.01116314832</hent>
</hash>
<object id="0" path="/srv/job/steps" build_id="e937195d1d2707f254e327bbe1e837fa92b4011b" />
<object id="1" path="/lib/x86_64-linux-gnu/libmpich.so.12" build_id="15ff29242f0f6336eb8096d953e03de259b65bb4" />
<object id="2" path="/opt/lib/goipm/mpi-mpich.so" build_id="b87391fbf05a82862df5e24be4351e2f3140276b" />
<object id="3" path="/lib/x86_64-linux-gnu/libc.so.6" build_id="f87f3a7b85ecfce76226e7540bdc6dff59f799d7" />
<object id="4" path="/opt/lib/libgoipm.so" build_id="84fcedbceb88bee3c325811e47abd73492db80aa" />
<site id="1" object="0" address="0x124f" />
<site id="2" object="0" address="0x1338" />
<site id="3" object="0" address="0x1221" />
<site id="4" object="0" address="0x127c" />
<site id="5" object="0" address="0x11fa" />
<site id="6" object="0" address="0x122e" />
<site id="7" object="0" address="0x1286" />
<site id="8" object="0" address="0x12dc" />
<site id="9" object="1" address="0x272812" />
<site id="10" object="1" address="0x272f2e" />
<site id="11" object="1" address="0x28eb67" />
<site id="12" object="1" address="0x28ec2a" />
<site id="13" object="1" address="0x2e0eb0" />
<site id="14" object="1" address="0x16617a" />
<site id="15" object="2" address="0x8a03" />
<site id="16" object="3" address="0x27249" />
<site id="17" object="3" address="0x27304" />
<site id="18" object="0" address="0x1100" />
<site id="19" object="4" address="0x2e179" />
<site id="20" object="4" address="0x3039f" />
<site id="21" object="4" address="0x30616" />
<site id="22" object="3" address="0x14ec5c" />
<site id="23" object="4" address="0x304b6" />
<site id="24" object="4" address="0x32c92" />
<site id="25" object="4" address="0x33254" />
<site id="26" object="2" address="0x13034" />
<callers id="1" sites="4" parents="0" />
<memory_limit shared="25273532416" />
<counters threads="1" counted="0.3803086549431573" width="8" no_energy="this machine has no RAPL energy counters" >
<counters_count event="task-clock" total="7535357" useful="6174588" split="1" mixed="1" />
<counters_count event="task-clock" region="1" total="10588624" useful="9042205" split="1" mixed="1" />
<counters_count event="task-clock" region="2" total="5387664" useful="2385343" split="1" mixed="1" />
<counters_count event="task-clock" region="3" total="527669" useful="68125" split="1" mixed="1" />
<counters_count event="page-faults" total="839" useful="833" split="1" mixed="1" />
<counters_count event="page-faults" region="1" total="164" useful="129" split="1" mixed="1" />
<counters_count event="page-faults" region="2" total="70" split="1" mixed="1" />
<counters_count event="page-faults" region="3" split="1" mixed="1" />
<counters_count event="context-switches" total="51" useful="43" split="1" mixed="1" />
<counters_count event="context-switches" region="1" total="66" useful="57" split="1" mixed="1" />
<counters_count event="context-switches" region="2" total="32" useful="32" split="1" mixed="1" />
<counters_count event="context-switches" region="3" total="6" useful="1" split="1" mixed="1" />
<counters_count event="cpu-migrations" split="1" mixed="1" />
<counters_count event="cpu-migrations" region="1" total="1" useful="1" split="1" mixed="1" />
<counters_count event="cpu-migrations" region="2" split="1" mixed="1" />
<counters_count event="cpu-migrations" region="3" split="1" mixed="1" />
<counters_absent event="instructions" reason="this machine has no hardware counters; a virtual machine needs its PMU passed through" />
<counters_absent event="cycles" reason="this machine has no hardware counters; a virtual machine needs its PMU passed through" />
</counters>
<samples rate="100" event="cpu-clock" unasked="1" >
<samples_stack sites="9 10 11 12 13 14 15 3 4 16 17 18" region="1" call="MPI_Send" count="1" time="0.011896135" />
<samples_stack sites="19 20 21 22 23 24 25 26 2 16 17 18" count="1" time="0.011896135" />
<samples_stretch call="MPI_Wait" site="6" path="1" length="26" count="1" computing="0.044607967" waiting="4.4836e-05" />
<samples_stretch call="MPI_Wait" site="6" path="1" length="24" count="7" computing="0.074638497" waiting="6.9099e-05" />
<samples_stretch call="MPI_Wait" site="6" path="1" length="23" count="31" computing="0.193399511" waiting="0.000319182" />
<samples_stretch call="MPI_Wait" site="6" path="1" length="25" count="1" computing="0.028420456" waiting="1.1417e-05" />
</samples>
<self setup="0.0673162633964423" core="0.06086513663522074" wrappers="0.0069011618000000005" state_bytes="1036048" runtime_bytes="7141880" entries="8" fullest="8" capacity="131072" />
<communicators >
<communicators_communicator name="MPI_COMM_WORLD" size="1" count="100160" time="0.018530552410184926" bytes="320" />
</communicators>
<loops >
<loops_loop from="0.04576102236309936" to="0.38978465059654516" iterations="40" least="0.005246709456932135" typical="0.0069168078325053195" greatest="0.02843344549032757" spread="0.003947783428705614" />
</loops>
<flow >
<flow_function value="MPI_Init" />
<flow_function value="MPI_Irecv" />
<flow_function value="MPI_Send" />
<flow_function value="MPI_Wait" />
<flow_function value="MPI_Barrier" />
<flow_function value="MPI_Iprobe" />
<flow_function value="MPI_Finalize" />
<flow_region />
<flow_region value="step" />
<flow_region value="poll" />
<flow_nodes function="0 1 2 3 4 5 6" region="0 1 1 1 1 2 0" site="1 5 3 6 7 8 2" path="0 1 1 1 -1 -1 0" ns="0 149283 223524 71747 17426 18068573 0" bytes="0 0 160 0 0 0 0" />
<flow_steps from="-1 0 1 2 3 4 4 5 5 6" to="0 1 2 3 4 1 5 5 6 -1" count="1 1 40 40 40 39 1 99999 1 1" ns="16314480 29446542 340288 143825 154881 296097230 198787 19449944 9108122 6014400" />
<flow_thread calls="100162" nodes="0 1 2 3 4 5 6" >
<flow_code value="eJxiYGBkOMDIwCDAxMAygZmBRUmRgSWAhZGBg/Uw4wZWBgYOxvm9bAxsjAyAAAAA//9bZQTU" />
</flow_thread>
</flow>
<intervals width="0.00390625" count="102" >
<intervals_column name="point_to_point" exponent="-19" values="00000000000000000000000O0000050400000503000500050006000300040005030005000400060004030000000604000300030500030500040P0000000503000500050400000000000006000M000505000403000500054oW0CIW0W0QU00002O4y1F00000000" />
<intervals_column name="collective" exponent="-28" values="0000000000000000000000WU00001J0v00000u030013002l000+001M0026000p0+001c0003001R0003080000001X0u000U00050B00061Z00032B0000001K0p002f001y0D00000000000014000z000f0+000L05003I002H0v0000000000000000000000000000" />
<intervals_column name="sent" exponent="0" values="000000000000000000000004000004040000040400040004000400040004000404000400040004000404000000040400040004040004040004040000000404000400040400000000000004000400040400040400040004040000000000000000000000000000" />
<intervals_column name="memory" exponent="11" base="22896640" values="01020304055iBJGwMWS7XkdLeNfPgRgTgTgTgTgTgTgTgTgTgTgTWrNDNDNDNDNDNDNkOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFOFPgR4SVTvTvTvTvTvTvTvTvTvTvTvTvTvTvTwTxTxTxTxTxTxTxTxTxTxTxTxUGUbV5VbW5W5W5W5W5W5W5W5W5W5" />
</intervals>
<internal rank="0" log_i="1798691110.947268" log_t="0" report_delta="-1" fname="/srv/job/steps.ipm.xml" logrank="0" ></internal>
</task>
<place object="15ff29242f0f6336eb8096d953e03de259b65bb4" address="0x16617a" function="MPI_Send" />
<place object="e937195d1d2707f254e327bbe1e837fa92b4011b" address="0x1100" function="_start" />
<place object="e937195d1d2707f254e327bbe1e837fa92b4011b" address="0x11fa" function="exchange" />
<place object="e937195d1d2707f254e327bbe1e837fa92b4011b" address="0x1221" function="exchange" />
<place object="e937195d1d2707f254e327bbe1e837fa92b4011b" address="0x122e" function="exchange" />
<place object="e937195d1d2707f254e327bbe1e837fa92b4011b" address="0x124f" function="main" />
<place object="e937195d1d2707f254e327bbe1e837fa92b4011b" address="0x127c" function="main" />
<place object="e937195d1d2707f254e327bbe1e837fa92b4011b" address="0x1286" function="main" />
<place object="e937195d1d2707f254e327bbe1e837fa92b4011b" address="0x12dc" function="main" />
<place object="e937195d1d2707f254e327bbe1e837fa92b4011b" address="0x1338" function="main" />
</ipm_job_profile>
