vfetch r1.xyz1, r0.x, vf95, format=57, stride=8
vfetch_mini r2.xyz0, r0.x, vf95, format=7, signed=1, offset=3
vfetch_mini r3.xy01, r0.x, vf95, format=31, offset=4
vfetch_mini r5, r0.x, vf95, format=6, integer=1, offset=5
vfetch_mini r6, r0.x, vf95, format=6, offset=6
maxas r4.x, r5.xx
mul r7, c[16+a0], r6.x; mul r8, c[17+a0], r6.x; mul r9, c[18+a0], r6.x
maxas r4.x, r5.yy
mad r7, c[16+a0], r6.y, r7; mad r8, c[17+a0], r6.y, r8; mad r9, c[18+a0], r6.y, r9
dp4 r4.x, r1, r7; dp4 r4.y, r1, r8; dp4 r4.z, r1, r9; mov r4.w, r1
alloc position
dp4 oPos.x, r4, c0; dp4 oPos.y, r4, c1; dp4 oPos.z, r4, c2; dp4 oPos.w, r4, c3
alloc interpolators
mov o0, r3
dp3 o1.x, r2, r7; dp3 o1.y, r2, r8; dp3 o1.z, r2, r9
mov o2, r4
