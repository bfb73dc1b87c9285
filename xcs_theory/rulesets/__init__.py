"""Rule sets: accurate rules, covers, partitions, their ties and proofs of minimality.

Finding [O] is a set-partitioning problem. The solver uses the problem's structure first and an
integer program last. `exact.py` takes a problem through these stages if every string of bits occurs
and accuracy is exact, and `listed.py` does so otherwise.

1. Classes. The inputs that pay alike for one action are an independent subproblem, so sizes add and
   numbers of ties multiply. Each class is a decision diagram, which drops irrelevant bits.
2. Candidates. Unless the diagram settles the class, its accurate rules are listed, one for each
   distinct set of occurring inputs, and are split into connected components.
3. A lower bound comes from the linear relaxation, which gives each input a price.
4. Solutions come from rounding, diving and solving subcubes again. If a gap is left, HiGHS solves
   the integer program over the rules that the prices allow. A proof that ends there rests on
   HiGHS's floating-point bound.
5. Ties. A search that the prices prune holds all optima as the paths of one graph, so they can be
   counted and searched without being listed.
6. `verify.py` checks every answer against the problem itself.

`boxes/` solves problems with ordered attributes. It is also tried on nominal classes of up to 40
rules whose size the list of candidates cannot prove.
"""
