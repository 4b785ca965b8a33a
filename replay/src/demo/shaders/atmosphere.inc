# r9 = the sky's light from the unit direction r8. Overwrites r10 and r11.
max r10.x, r8.y, {0}
mul r10.xy, r10.x, {-13 -4.2}
dp3 r10.z, r8, $sun + exp r10.x, r10.x
mad r10.z, r10.z, {0.5}, {0.5}
exp r10.y, r10.y
log r10.z, |r10|.z
mul r11, r10.z, {6 45 700}
exp r11.x, r11.x; exp r11.y, r11.y; exp r11.z, r11.z
mad r9, r10.y, {0.13 0.12 0.19}, {0.012 0.04 0.14}
mad r9, r11.y, {0.30 0.12 0.03}, r9
mad r9, r11.z, {1.3 0.6 0.16}, r9
mad r11, r11.x, {1.15 0.30 -0.07}, {0.26 0.11 0.10}
mad r9, r11, r10.x, r9
