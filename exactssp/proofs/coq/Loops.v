(** What the margin and the step costs share: levels, loops that are not costly, and the evidence for Assumption 1.1. *)

From ExactSSP Require Import Rules Chains AllProper ProperExists Divergence CheapPolicy Unbounded.

Lemma finite_choice {A} (default : A) (P : nat -> A -> Prop) n :
  (forall i, (i < n)%nat -> exists x, P i x) -> exists f, forall i, (i < n)%nat -> P i (f i).
Proof.
  induction n as [|n IH]; intros H; [now exists (fun _ => default)|].
  destruct IH as [f Hf]; [auto|]. destruct (H n (le_n _)) as [x Hx].
  exists (fun i => if i =? n then x else f i). intros i Hi. destruct (Nat.eqb_spec i n) as [-> |]; [easy | apply Hf; lia].
Qed.

Lemma has_action m i a : In a (actions m i) -> is_goal m i = false.
Proof. unfold is_goal. now destruct (actions m i). Qed.

Lemma some_action m i : is_goal m i = false -> exists a, In a (actions m i).
Proof. unfold is_goal. destruct (actions m i) as [|a others]; [easy | exists a; now left]. Qed.

Lemma forallb_fails {A} (test : A -> bool) l : forallb test l = false -> exists x, In x l /\ test x = false.
Proof. induction l as [|x l IH]; [easy|]. simpl. intros [| (y & ? & ?)%IH]%andb_false_iff; eauto. Qed.

Lemma some_pair_fails m test : every_pair m test = false -> exists i a, In a (actions m i) /\ test i a = false.
Proof.
  unfold every_pair, every_state. generalize (size m). intros n. induction n as [|i IH]; [easy|].
  simpl. destruct (forallb _ _) eqn:E; [easy|]. apply forallb_fails in E. eauto.
Qed.

Lemma policy_taking m (row : nat -> action) : (forall i, is_goal m i = false -> In (row i) (actions m i)) ->
  exists mu, is_policy m mu /\ forall i, is_goal m i = false -> taken m mu i = row i.
Proof.
  intros H.
  destruct (finite_choice O (fun i u => is_goal m i = false -> (u < length (actions m i))%nat /\ nth u (actions m i) [] = row i) (size m))
    as [mu Hmu].
  - intros i _. destruct (is_goal m i) eqn:G; [now exists O|]. destruct (In_nth _ _ [] (H i G)) as [u Hu]. now exists u.
  - exists mu. split; intros i G; now apply (Hmu i (in_range m i G)).
Qed.

Lemma proper_has_rank m mu : is_model m -> is_policy m mu -> proper m mu ->
  exists rank, forall i, is_goal m i = false -> lowers rank i (taken m mu i) = true.
Proof.
  intros Hm Hmu Hproper. destruct (closed_set_or_rank m mu) as [([|x C] & Hne & Hincl & Hclosed) | ?]; [easy | | easy].
  destruct (closed_is_improper m mu Hm Hmu (fun i => In i (x :: C)) x); [now left | | easy].
  intros i Hi. split; [now apply inside_iff, Hincl | eauto].
Qed.

(** An improper policy has a closed set whose pairs are all inner. *)
Lemma improper_has_inner_set m mu level : is_model m -> is_policy m mu -> ~ proper m mu ->
  (forall i, is_goal m i = false -> keeps_level level i (taken m mu i) = true) ->
  exists x D, In x D /\ incl D (inside m) /\ closed m mu D /\ forall i, In i D -> lowers level i (taken m mu i) = false.
Proof.
  intros Hm Hmu (C & Hne & Hincl & Hclosed)%improper_has_closed_set Hlevel; try easy.
  destruct (lowest_level_is_closed m mu level C Hne Hclosed) as (x & D & Hx & HD & H).
  - now intros i G%Hincl%inside_iff%Hlevel.
  - exists x, D. split; [easy|]. split; [now apply (incl_tran HD) | easy].
Qed.

Lemma positive_slacks_diverge m mu D h x : is_model m -> is_policy m mu -> incl D (inside m) -> closed m mu D -> In x D ->
  (forall i, In i D -> 0 < excess 1 h i (taken m mu i)) -> tends_to_infinity (J m mu x).
Proof.
  intros Hm Hmu Hincl Hclosed Hx H bound.
  destruct (slacks_diverge m mu Hm Hmu 1 D h id x Hincl Hclosed Hx) with (bound := bound) as [K HK].
  - intros i Hi%H. left. lra.
  - exists K. intros k Hk%HK. lra.
Qed.

(** A policy has no positive slack in a loop, and elsewhere it lowers a rank. So its cost is +∞ nowhere. *)
Lemma cheap_loop_is_bounded m mu (loop : nat -> bool) h rank x : is_model m -> is_policy m mu ->
  (forall i, is_goal m i = false ->
     if loop i then excess 1 h i (taken m mu i) <= 0 /\
                    forall o, In o (taken m mu i) -> loop (next o) = true /\ is_goal m (next o) = false
     else lowers rank i (taken m mu i) = true) ->
  ~ tends_to_infinity (J m mu x).
Proof.
  intros Hm Hmu H Hx. destruct (ranks_bound m mu (fun _ => true) loop rank Hm Hmu) as (b & _ & Hb).
  - intros i G L. apply (potential_bounds m mu Hm Hmu (fun i => loop i = true /\ is_goal m i = false)) with (h := h);
      [| |easy]; intros j [Lj Gj]; specialize (H j Gj); now rewrite Lj in H.
  - intros i G%H _ L. now rewrite L in G.
  - destruct (Hx (b + 1)) as [K HK]. specialize (HK K (le_n K)). specialize (Hb x K eq_refl). lra.
Qed.

Lemma loop_stays_inside m loop member i a o : is_model m -> no_goal m loop member = true -> In a (actions m i) ->
  stays loop i a = true -> loop i = true -> In o a -> loop (next o) = true /\ is_goal m (next o) = false.
Proof.
  intros Hm [_ Hgoals]%andb_true_iff Ha Hstays L Ho. unfold stays in Hstays. rewrite L in Hstays.
  pose proof (proj1 (forallb_forall _ _) Hstays o Ho) as Lo. split; [easy|].
  apply (every_state_holds _ _ (next o)) in Hgoals; [|now apply (Hm i a)]. cbv beta in *. rewrite Lo in Hgoals. now apply negb_true_iff.
Qed.

(** How the other claims of a certificate prove Assumption 1.1. *)
Inductive assumption_proof :=
  | not_proved
  | by_all_proper (rank : nat -> nat)
  | by_both_parts (mu : policy) (rank level : nat -> nat) (h : nat -> Q) (tight_rank : nat -> nat).

Definition proves_assumption m (proof : assumption_proof) : bool :=
  match proof with
  | not_proved => false
  | by_all_proper rank => forallb snd (check_all_proper m rank)
  | by_both_parts mu rank level h tight_rank => forallb snd (check_assumption m mu rank level h tight_rank)
  end.

Lemma proves_assumption_holds m proof : proves_assumption m proof = true -> assumption_holds m.
Proof. destruct proof; [easy | apply all_proper_sound | apply assumption_sound]. Qed.
