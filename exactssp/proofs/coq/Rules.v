(** What the rules of all claims are made of. The rules have the names that they have in checker.py. *)

From Coq Require Export Bool Lia Lqa.
From ExactSSP Require Export Meaning.

(** A check lists the names of its rules, each with whether it is met. *)
Definition rule (name : string) (is_met : bool) := (name, is_met).
Definition accepted (check : list (string * bool)) : Prop := forallb snd check = true.

Ltac each_rule := unfold accepted; cbn [forallb snd rule app]; rewrite ?andb_true_iff.

(** * Arithmetic *)

(** Coq's own sum multiplies the denominators, which would grow with every outcome. *)
Definition add (x y : Q) : Q :=
  let '(p, q) := (Zpos (Qden x), Zpos (Qden y)) in
  if (p =? q)%Z then (Qnum x + Qnum y) # Qden x
  else if (Qnum x =? 0)%Z then y
  else if (p =? 1)%Z then (Qnum x * q + Qnum y) # Qden y
  else let g := Z.gcd p q in (Qnum x * (q / g) + Qnum y * (p / g)) # Z.to_pos (p / g * q).

Lemma add_is_sum x y : add x y == x + y.
Proof.
  destruct x as [a p], y as [b q]. unfold add, Qeq, Qplus. cbn [Qnum Qden].
  destruct (Z.eqb_spec (Zpos p) (Zpos q)) as [[= ->] | _]; cbn [Qnum Qden]; [lia|].
  destruct (Z.eqb_spec a 0) as [-> | _]; cbn [Qnum Qden]; [lia|].
  destruct (Z.eqb_spec (Zpos p) 1) as [[= ->] | _]; cbn [Qnum Qden]; [lia|]. rewrite Pos2Z.inj_mul.
  destruct (Z.gcd_divide_l (Zpos p) (Zpos q)) as [s Hs], (Z.gcd_divide_r (Zpos p) (Zpos q)) as [t Ht].
  pose proof (Z.gcd_nonneg (Zpos p) (Zpos q)). set (g := Z.gcd _ _) in *. clearbody g.
  assert (0 < g)%Z by (destruct (Z.eq_dec g 0) as [-> |]; lia). assert (0 < s /\ 0 < t)%Z by (split; nia).
  rewrite Hs, Ht, !Z.div_mul by lia. rewrite Z2Pos.id by (repeat apply Z.mul_pos_pos; lia). ring.
Qed.

(** Most probabilities and discounts are 1, and then a long number need not be copied. *)
Definition scale_by (x y : Q) : Q := if (Qnum x =? Zpos (Qden x))%Z then y else x * y.

Lemma scale_by_is_product x y : scale_by x y == x * y.
Proof. unfold scale_by. destruct (Z.eqb_spec (Qnum x) (Zpos (Qden x))); [|easy]. assert (x == 1) as -> by (unfold Qeq; simpl; lia). ring. Qed.

Definition mean (a : action) (f : outcome -> Q) : Q := fold_left (fun sum o => add sum (scale_by (probability o) (f o))) a 0.

Lemma mean_is_expect a f g : (forall o, f o == g o) -> mean a f == expect a g.
Proof.
  intros H. rewrite <- (Qplus_0_l (expect a g)). unfold mean. generalize 0.
  induction a as [|o a IH]; intros sum; simpl; [|rewrite IH, add_is_sum, scale_by_is_product, H]; ring.
Qed.

(** The slack of an action at the discount d. The rules compute [slack], and the proofs speak of [excess]. *)
Definition excess (d : Q) (h : nat -> Q) (i : nat) (a : action) : Q := expect a (fun o => cost o + d * h (next o)) - h i.
Definition slack (d : Q) (h : nat -> Q) (i : nat) (a : action) : Q :=
  add (mean a (fun o => add (cost o) (scale_by d (h (next o))))) (- h i).

Lemma slack_is_excess d h i a : slack d h i a == excess d h i a.
Proof. unfold slack. rewrite add_is_sum. apply Qplus_inj_r, mean_is_expect. intros. now rewrite add_is_sum, scale_by_is_product. Qed.

Definition is_less (x y : Q) : bool := negb (Qle_bool y x).

Lemma is_less_iff x y : is_less x y = true <-> x < y.
Proof. unfold is_less. rewrite negb_true_iff, <- not_true_iff_false, Qle_bool_iff. split; lra. Qed.

Definition lowers (rank : nat -> nat) (i : nat) (a : action) : bool :=
  existsb (fun o => rank (next o) <? rank i)%nat a.

(** * Going through a model *)

Fixpoint every_below (n : nat) (test : nat -> bool) : bool :=
  match n with O => true | S i => if test i then every_below i test else false end.

Definition every_state m := every_below (size m).
Definition every_pair m (test : nat -> action -> bool) := every_state m (fun i => forallb (test i) (actions m i)).
Definition every_taken m (mu : policy) (test : nat -> action -> bool) :=
  every_state m (fun i => is_goal m i || (mu i <? length (actions m i))%nat && test i (taken m mu i)).

(** Several claims check the same model. Once extracted, this keeps its last answer. *)
Definition remembered (test : model -> bool) := test.

Definition model_law := remembered (fun m => every_pair m (fun _ a =>
  forallb (fun o => is_less 0 (probability o) && (next o <? size m)%nat) a && Qeq_bool (mean a (fun _ => 1)) 1)).

Lemma in_range m i : is_goal m i = false -> (i < size m)%nat.
Proof. unfold is_goal, actions. now destruct (Nat.ltb_spec i (size m)). Qed.

Lemma every_state_holds m test i : every_state m test = true -> (i < size m)%nat -> test i = true.
Proof.
  unfold every_state. induction (size m) as [|n IH]; simpl; [lia|]. destruct (test n) eqn:T; [|easy].
  intros H Hi. destruct (Nat.eq_dec i n) as [-> |]; [easy | apply IH; [easy | lia]].
Qed.

Lemma every_pair_holds m test i a : every_pair m test = true -> In a (actions m i) -> test i a = true.
Proof.
  intros H Ha. apply (every_state_holds _ _ i) in H; [now apply (proj1 (forallb_forall _ _) H)|].
  apply in_range. unfold is_goal. now destruct (actions m i).
Qed.

Lemma every_taken_holds m mu test : every_taken m mu test = true ->
  is_policy m mu /\ forall i, is_goal m i = false -> test i (taken m mu i) = true.
Proof.
  intros H. split; intros i G; pose proof (every_state_holds _ _ i H (in_range m i G)) as Hi;
    cbv beta in Hi; rewrite G in Hi; now apply andb_true_iff in Hi as [?%Nat.ltb_lt ?].
Qed.

Lemma model_law_sound m : model_law m = true -> is_model m.
Proof.
  intros H i a Ha. apply (every_pair_holds _ _ i a) in H; [|easy].
  apply andb_true_iff in H as [Heach Hsum%Qeq_bool_iff]. rewrite forallb_forall in Heach.
  rewrite (mean_is_expect _ _ (fun _ => 1)) in Hsum by easy.
  split; [split; [|easy]|]; now intros o [?%is_less_iff ?%Nat.ltb_lt]%Heach%andb_true_iff.
Qed.
