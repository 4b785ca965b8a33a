# A vertex is a position, a normal and a texture coordinate.
vfetch r1.xyz1, r0.x, vf95, format=57, stride=8
vfetch_mini r2.xyz0, r0.x, vf95, format=57, stride=8, offset=3
vfetch_mini r3.xy00, r0.x, vf95, format=37, stride=8, offset=6
dp4 r4.x, r1, $model_x; dp4 r4.y, r1, $model_y; dp4 r4.z, r1, $model_z; mov r4.w, r1
dp3 r5.x, r2, $model_x; dp3 r5.y, r2, $model_y; dp3 r5.z, r2, $model_z; mov r5.w, r2
dp4 r6.x, r4, $view_x; dp4 r6.y, r4, $view_y; dp4 r6.z, r4, $view_z; dp4 r6.w, r4, $view_w
# Looking the shadow up from just above the surface keeps it from shading itself.
mad r7, r5, {0.035}, r4
alloc position
mov oPos, r6
alloc interpolators
mov o0, r4
mov o1, r5
dp4 o2.x, r7, $shadow_x; dp4 o2.y, r7, $shadow_y; dp4 o2.z, r7, $shadow_z
mov o3, r3
mov o4, r6
