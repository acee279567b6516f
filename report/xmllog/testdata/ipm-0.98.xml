<?xml version="1.0" encoding="iso-8859-1"?>
<ipm_job_profile>
<task ipm_version="0.983" cookie="1200000000.500000" mpi_rank="0" mpi_size="1" stamp_init="1200000000.500000" stamp_final="1200000010.500000" username="user" groupname="physics" flags="9277997192" pid="7" >
<job nhosts="1" ntasks="1" start="1200000000" final="1200000010" cookie="1200000000.500000" code="unknown" >unknown</job>
<host mach_name="unknown" mach_info="x86_64_Linux" >node0</host>
<perf wtime="1.00000e+01" utime="9.00000e+00" stime="1.000e+00" mtime="3.00000e+00" gflop="0.00000e+00" gbyte="5.00000e-01" ></perf>
<cmdline realpath="/home/user/app" >./app --if "a<b && b>c" </cmdline>
<env>PS1=<\u@\h> <region label="trap"</env>
<call_mask >
</call_mask >
<regions n="2" >
<region label="ipm_noregion" nexits="2" wtime="6.0000e+00" utime="5.0000e+00" stime="1.0000e+00" mtime="1.0000e+00" >
 <hpm api="PAPI" ncounter="2" eventset="21" gflop="0.0000e+00" >
<counter name="PAPI_TOT_INS" > 600 </counter>
<counter name="(null)" > 0 </counter>
</hpm>
<func name="MPI_Barrier" count="2" > 1.0000e+00 </func>
</region>
<region label="a<b &c" nexits="1" wtime="4.0000e+00" utime="4.0000e+00" stime="0.0000e+00" mtime="2.0000e+00" >
 <hpm api="PAPI" ncounter="2" eventset="21" gflop="0.0000e+00" >
<counter name="PAPI_TOT_INS" > 400 </counter>
</hpm>
<func name="MPI_Send" count="5" > 2.0000e+00 </func>
</region>
</regions>
<hash nlog="7" nkey="2" >
<hent key="1" call="MPI_Barrier" bytes="0" orank="0" region="0" count="2" >1.0000e+00 4.0000e-01 6.0000e-01</hent>
<hent key="2" call="MPI_Send" bytes="100" orank="0" region="1" count="5" >2.0000e+00 1.0000e-01 1.0000e+00</hent>
</hash>
</task>

</ipm_job_profile>
