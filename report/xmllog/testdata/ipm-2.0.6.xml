<?xml version="1.0" encoding="iso-8859-1"?>
<ipm_job_profile>
<calltable nsections="1" >
<section module="MPI" nentries="1" >
<entry name="MPI_Init" />
</section>
</calltable>
<task ipm_version="2.0.6" cookie="nocookie" mpi_rank="0" mpi_size="2" stamp_init="1500000000.000000" stamp_final="1500000010.000000" username="user" allocationname="physics" flags="0" pid="7" >
<job nhosts="1" ntasks="2" start="1500000000" final="1500000010" cookie="nocookie" code="unknown" >42</job>
<host mach_name="x86_64" mach_info="x86_64_Linux" >node0</host>
<perf wtime="1.00000e+01" utime="9.00000e+00" stime="1.00000e+00" mtime="3.00000e+00" gflop="0.00000e+00" gbyte="5.00000e-01" omp_num_threads="4"></perf>
<modules nmod="3">
<module name="MPI" time="3.00000e+00" ></module>
<module name="POSIXIO" time="2.50000e-01" ></module>
<module name="OMPTRACEPOINTS" time="5.00000e+00" idletime="2.00000e+00" maxthreads="4" ></module>
</modules>
<cmdline realpath="/home/user/app" md5sum="0" >./app </cmdline>
<regions n="2" >
<region label="solve" nexits="1" wtime="8.00000e+00" utime="8.00000e+00" stime="0.00000e+00" mtime="3.00000e+00" id="1">
<hpm api="PAPI" ncounter="1" eventset="0" gflop="0.00000e+00" >
<counter name="PAPI_TOT_INS" > 800 </counter>
</hpm>
<func name="MPI_Isend" count="2" bytes="2.0480e+03" > 5.0000e-01 </func>
<func name="MPI_Isend" count="3" bytes="3.0720e+03" > 5.0000e-01 </func>
<func name="MPI_Wait" count="5" bytes="4.6976e+09" > 2.0000e+00 </func>
<regions n="1" >
<region label="halo" nexits="3" wtime="1.00000e+00" utime="1.00000e+00" stime="0.00000e+00" mtime="5.00000e-01" id="2">
<hpm api="PAPI" ncounter="1" eventset="0" gflop="0.00000e+00" >
<counter name="PAPI_TOT_INS" > 100 </counter>
</hpm>
<func name="MPI_Isend" count="3" bytes="3.0720e+03" > 5.0000e-01 </func>
</region>
</regions>
</region>
<region label="ipm_noregion" nexits="1" wtime="2.00000e+00" utime="1.00000e+00" stime="1.00000e+00" mtime="0.00000e+00" id="0">
<hpm api="PAPI" ncounter="1" eventset="0" gflop="0.00000e+00" >
<counter name="PAPI_TOT_INS" > 1000 </counter>
</hpm>
<func name="MPI_Init" count="1" bytes="0.0000e+00" > 0.0000e+00 </func>
<func name="fwrite" count="4" bytes="4.0960e+03" > 2.5000e-01 </func>
<func name="@OMP_PARALLEL" count="9" bytes="0.0000e+00" > 5.0000e+00 </func>
</region>
</regions>
<comms size="1" >
<comm  id="0" size="0" > </comm>
</comms>
<hash nlog="24" nkey="6" >
<hent key="01" call="MPI_Init" bytes="0" orank="0" region="0" callsite="0" count="1" tid="0" op="" dtype="" >0.0000e+00 0.0000e+00 0.0000e+00</hent>
<hent key="02" call="MPI_Isend" bytes="1024" orank="1" region="1" callsite="3" count="2" tid="0" op="" dtype="" >5.0000e-01 2.0000e-01 3.0000e-01</hent>
<hent key="03" call="MPI_Isend" bytes="1024" orank="1" region="2" callsite="4" count="3" tid="0" op="" dtype="" >5.0000e-01 1.0000e-01 2.0000e-01</hent>
<hent key="04" call="MPI_Wait" bytes="939524096" orank="0" region="1" callsite="5" count="5" tid="0" op="" dtype="" >2.0000e+00 1.0000e-01 1.0000e+00</hent>
<hent key="05" call="fwrite" bytes="1024" orank="0" region="0" callsite="0" count="4" tid="0" op="" dtype="" >2.5000e-01 1.0000e-02 1.0000e-01</hent>
<hent key="06" call="@OMP_PARALLEL" bytes="0" orank="0" region="0" callsite="0" count="9" tid="0" op="" dtype="" >5.0000e+00 1.0000e-01 1.0000e+00</hent>
</hash>
</task>
</ipm_job_profile>
