# The figures in docs/performance.md that `shoal-bench --report` doesn't give. Sourced by tools/dev.

# The two programs take turns, and each one's median counts.
compare_compile_times() {
    install_missing time "${build_packages[@]}"
    install_peers
    local work=$root/build/compile-time round program
    mkdir -p "$work" && rm -f "$work"/*.times
    awk '/^```cpp/ { inside = 1; next } /^```/ { inside = 0 } inside' "$root/README.md" >"$work/shoal.cpp"
    cp "$root/perf/first_program_entt.cpp" "$work/entt.cpp"
    for round in {1..25}; do
        for program in shoal entt; do
            /usr/bin/time --format %e --append --output "$work/$program.times" "${CXX:-g++}" -std=c++20 -DNDEBUG -O3 \
                -march=native -fno-math-errno -fno-trapping-math -I"$root"/{kernel,scheduler,spatial,query}/include \
                -I"$root/build/peers/include" -c "$work/$program.cpp" -o "$work/$program.o"
        done
    done
    for program in shoal entt; do
        echo "$program $(sort -n "$work/$program.times" | sed -n 13p) s"
    done
}

# It needs about 8 GiB, and leaves out the sizes that would need more.
plot_scaling() {
    install_missing gnuplot-nox
    build release shoal-bench
    local work=$root/build/scaling limit scenario entities
    mkdir -p "$work"
    for limit in swarm:100000000 fleet:30000000 station:30000000 predators:30000000 flock:30000000 particles:3000000; do
        scenario=${limit%:*}
        for entities in {1,3}{000,0000,00000,000000,0000000} 100000000; do
            ((entities > ${limit#*:})) ||
                echo "$entities $("$root/build/release/bin/shoal-bench" --probe "$scenario" --entities "$entities")"
        done | sort -n >"$work/$scenario"
    done
    gnuplot <<END
set terminal svg size 760,440 font "sans,13" background "white"
set output "$root/docs/scaling.svg"
set logscale xy
set xrange [1e3:1e8]
set grid
set key outside right
set xtics ("1,000" 1e3, "10,000" 1e4, "100,000" 1e5, "1M" 1e6, "10M" 1e7, "100M" 1e8)
set xlabel "entities"
set ylabel "ns per entity and step, on one thread"
plot for [name in "particles flock predators station fleet swarm"] "$work/".name using 1:(1e9 * \$2 / \$1) \\
    with linespoints linewidth 2 title name
END
}
